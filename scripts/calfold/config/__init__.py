"""The study file: its keys, and how it is loaded."""
