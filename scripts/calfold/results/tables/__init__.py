"""Building the result tables. Nothing here judges a model."""
