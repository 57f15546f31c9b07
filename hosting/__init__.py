"""The hosting site of a repo: its pull requests, reviews, checks and issues."""
