"""The analysis of a fitted response surface: its tests, effects, adequacy and stationary point."""
