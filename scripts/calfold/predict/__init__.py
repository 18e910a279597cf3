"""A finished calibration: what is stored, and how it is applied to new samples."""
