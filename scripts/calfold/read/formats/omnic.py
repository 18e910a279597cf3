"""Thermo OMNIC .spa files."""

import logging

import numpy as np

from calfold.read.formats.spectrum import NoSpectrum, Spectrum


def read_spa(content: bytes) -> list[Spectrum]:
    if not content.startswith(b"Spectral "):
        raise NoSpectrum("it is not an OMNIC file")
    from spectrochempy_omnic import OMNICReader

    logging.getLogger("spectrochempy-omnic").disabled = True  # it logs to the console
    scan = OMNICReader(content, suffix=".spa")
    if scan.x_title == "data points":
        raise NoSpectrum("it is an interferogram")
    return [Spectrum(np.asarray(scan.x, float), scan.data[0].astype(float), scan.x_units or "", scan.title)]
