"""The regression methods, one to a file, and their table."""
