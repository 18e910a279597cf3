"""Finished versions: how they are written, listed, verified and compared."""
