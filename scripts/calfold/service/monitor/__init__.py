"""Test over time whether a model still agrees with the laboratory."""
