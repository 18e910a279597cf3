"""Metrics, intervals and tests of predictions against references, with e = y − ŷ."""

from calfold.metrics.definitions import bias, mae, mse, r2, rmse, sep_c

__all__ = ["bias", "mae", "mse", "r2", "rmse", "sep_c"]
