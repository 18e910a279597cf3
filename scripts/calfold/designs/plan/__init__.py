"""Lay out the runs of an experiment, and propose the study that analyses them."""
