"""The stages before the procedure, from the user's files to the blocks. See `procedure/stages.py`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from calfold.versions.inputs import read_snapshot, take_snapshot

if TYPE_CHECKING:
    from calfold.config.data import Data
    from calfold.config.split import SplitConfig
    from calfold.procedure.runner import Output
    from calfold.read.dataset import Dataset
    from calfold.split.block import Split


def snapshot(folder: Path, paths: Mapping[str, Path], digests: Mapping[str, str]) -> None:
    """Copy the study's data files into a folder, so that no later edit can reach the run."""
    take_snapshot(paths, digests, folder)


def read(
    data: Data, digests: Mapping[str, str], sheet: str | None, reserved: list[str], *, snapshot: Output[Path]
) -> Dataset:
    """Read the copy of the data."""
    return read_snapshot(snapshot.load(), data, digests, sheet, reserved)


def split(
    settings: SplitConfig, group: str | None, duplicates: str, seed: int, *, dataset: Output[Dataset]
) -> Split:
    """Divide the rows into the calibration block and the prediction block."""
    from calfold.split.blocks import split_dataset

    return split_dataset(dataset.load(), settings, group, duplicates, seed)
