"""A model in use: predict, adapt, monitor, explore and score."""
