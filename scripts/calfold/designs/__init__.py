"""Designed experiments: planning the runs, analysing the fitted surface, and finding the best setting."""
