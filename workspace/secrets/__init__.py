"""What counts as a secret: a file by its name, and a credential by its shape."""
