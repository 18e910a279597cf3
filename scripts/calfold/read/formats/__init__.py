"""The first stage of reading: from a file's bytes to rows of cells, one format to a file."""
