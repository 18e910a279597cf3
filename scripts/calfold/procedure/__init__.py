"""The one procedure from the blocks to the results. `calibrate`, `verify` and the rules all follow it."""
