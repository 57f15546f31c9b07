"""Find a repo's tests, linters, formatters and type checkers from its files. Nothing is run."""
