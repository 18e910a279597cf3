"""The third stage of reading: which columns hold the IDs, the predictors and the references."""
