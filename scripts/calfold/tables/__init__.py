"""Gather what the stages found into the result tables."""
