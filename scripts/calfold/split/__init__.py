"""Samples into blocks, and the calibration block into folds."""
