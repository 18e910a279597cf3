"""Formats other than text tables and workbooks, one to a file."""
