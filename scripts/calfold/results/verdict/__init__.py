"""Reading the result tables, to decide the notes, the warnings and the figure to quote."""
