"""calfold in Python: the whole procedure in memory, and its parts for scikit-learn."""
