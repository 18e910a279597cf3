"""The columns of predictions.csv and metrics.csv, which a version and `calfold score` both write."""

PREDICTION_COLUMNS = [
    "response",
    "model",
    "source",
    "row",
    "sample",
    "repeat",
    "fold",
    "reference",
    "prediction",
    "error",
    "kind",
    "sample_unit",
    "lower",
    "upper",
    "by",
]
METRIC_COLUMNS = [
    "response",
    "model",
    "source",
    "metric",
    "value",
    "unit",
    "n",
    "convention",
    "n_units",
    "lower",
    "upper",
    "interval",
    "p_value",
]
