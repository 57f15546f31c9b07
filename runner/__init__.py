"""`harness run`: drive agents through the ready features, and judge them by the repo alone."""
