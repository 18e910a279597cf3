"""The second stage of reading: from rows of cells to a table with a header and a row for each sample."""
