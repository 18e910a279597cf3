"""Look at scans that have no references yet, and choose which to analyse."""
