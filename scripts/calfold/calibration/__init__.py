"""The final model: its fit, intervals and limits, and how it is stored and applied."""
