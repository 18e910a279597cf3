"""Choose the next runs of an experiment from its results so far, and add them to its sheet."""
