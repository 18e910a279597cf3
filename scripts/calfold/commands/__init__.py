"""The `calfold` command: a file for each subcommand."""
