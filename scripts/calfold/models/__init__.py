"""The regression methods, behind one interface."""
