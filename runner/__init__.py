"""`harness run`: a controller that observes each feature's branch, picks one step, and acts."""
