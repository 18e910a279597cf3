"""Planning and optimising designed experiments."""
