"""Thermo OMNIC .spa files."""

import logging

import numpy as np

from calfold.read.formats.spectrum import NoSpectrum, Spectrum


def read_spa(content: bytes) -> list[Spectrum]:
    """Read the one spectrum of a .spa file."""
    if not content.startswith(b"Spectral "):
        raise NoSpectrum("it is not an OMNIC file")
    from spectrochempy_omnic import OMNICReader

    logging.getLogger("spectrochempy-omnic").disabled = True  # it logs to the console
    scan = OMNICReader(content, suffix=".spa")
    if scan.x_title == "data points":
        raise NoSpectrum("it is an interferogram")
    axis = np.asarray(scan.x, float)
    values = scan.data[0].astype(float)
    return [Spectrum(axis, values, scan.x_units or "", scan.title)]
