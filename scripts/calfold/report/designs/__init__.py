"""What the report says of a designed experiment, and of other models with named terms.

The page and the terminal call `surface_answer`, `best_setting`, `surface_section` and `model_section`, and
the methods text uses methods_text.py. Each gives nothing where it does not apply, so no caller has to ask.
"""
