"""One clear error for whatever goes wrong in a format's reader."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from calfold.base.errors import InputError
from calfold.base.names import shorten
from calfold.read.formats.spectrum import NoSpectrum


@contextmanager
def reading(name: str, remedy: str = "Save it again.") -> Iterator[None]:
    """Turn any failure of a reader into an InputError that names the file `name` and the remedy."""
    try:
        yield
    except (InputError, NoSpectrum):
        raise
    except ImportError as error:
        raise InputError(
            f"{name} needs {error.name}, one of the instrument readers. "
            'In a clone, run: pip install ".[instruments]"'
        ) from None
    except Exception as error:  # the libraries raise many kinds for a damaged file
        cause = str(error) or repr(error)
        if isinstance(error, struct.error | EOFError):
            cause = "it is cut short"
        raise InputError(f"{name} cannot be read ({shorten(cause, 200)}). {remedy}") from None
