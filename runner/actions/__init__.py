"""What carries a step out. Each action ends with a commit, which the next observation reads."""
