"""The keys of a study's `data` section that the survey of a table proposes."""
