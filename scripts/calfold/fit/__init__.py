"""Fit the chosen setting on the whole calibration block, and describe that fit."""
