"""Correct a model for a second instrument or a new season."""
