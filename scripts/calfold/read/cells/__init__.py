"""What the text of a cell means: a number, a date or a wavelength. All three stages of reading use it."""
