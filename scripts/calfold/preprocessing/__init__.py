"""Steps that change spectra before a model sees them."""
