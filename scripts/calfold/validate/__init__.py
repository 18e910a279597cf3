"""Cross-validate the candidates, select one, and check the selection."""
