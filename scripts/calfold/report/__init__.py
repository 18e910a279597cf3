"""What a person reads: the report, the summaries, the methods text and the workbook."""
