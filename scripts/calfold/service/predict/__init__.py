"""Predict new samples with a stored model."""
