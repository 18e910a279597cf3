"""Principal component regression."""

from types import ModuleType
from typing import ClassVar, Literal

from calfold.engine import pcr
from calfold.methods.latent import LatentMethod


class Pcr(LatentMethod):
    """Principal component regression."""

    method: Literal["pcr"]

    words = "principal component regression"
    engine: ClassVar[ModuleType] = pcr
