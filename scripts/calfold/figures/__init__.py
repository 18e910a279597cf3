"""Figures, each with its caption and its data."""
