"""The result tables; then, apart from them, the verdict that is drawn from them."""
