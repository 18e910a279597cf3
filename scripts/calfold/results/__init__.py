"""The result tables, and the findings drawn from them."""
