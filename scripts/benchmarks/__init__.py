"""Timings against other libraries, and of whole runs."""
