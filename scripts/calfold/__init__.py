"""Fit a calibration and say how well it predicts."""
