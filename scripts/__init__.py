"""What maintainers run: the release check, and what writes parts of the manual."""
