"""Open a finished version."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import yaml
from pydantic import ValidationError

from calfold.base.arrays import Floats
from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.base.format import check_format, model_file
from calfold.config.study import Conventions
from calfold.methods.study import Study
from calfold.split.block import Split
from calfold.versions import format_1
from calfold.versions.data import read_split
from calfold.versions.digests import code_digests, damaged_files, environment, library_versions
from calfold.versions.release import release_of


def read_table(source: Path | IO[str]) -> pd.DataFrame:
    """Read a result table as text, so that an ID such as 001 or NA survives."""
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def as_number(cell: str) -> float:
    """Read a cell of a result table to its last digit. Anything but a number gives NaN."""
    try:
        return float(cell)
    except ValueError:
        return math.nan


def as_numbers(cells: pd.Series) -> Floats:
    """Read a column of a result table, as `as_number` reads a cell."""
    return np.array([as_number(cell) for cell in cells.tolist()])


@dataclass(frozen=True)
class Version:
    """A version's folder, with its manifest."""

    folder: Path
    manifest: dict[str, Any]

    @property
    def release(self) -> str:
        """Return the release of calfold that made the version."""
        return release_of(self.manifest)

    def damage(self) -> list[str]:
        """Describe each file that is missing or was changed."""
        faults = []
        for name in damaged_files(self.folder, self.manifest["files"]):
            fault = "was changed" if (self.folder / name).exists() else "is missing"
            faults.append(f"{name} {fault}")
        return faults

    def config(self) -> dict[str, Any]:
        """Read config.yaml as it stands. Another release's may have keys that this one would refuse."""
        return yaml.safe_load((self.folder / "config.yaml").read_bytes())

    def study(self) -> Study:
        """Read config.yaml as a study that this release can run, as it was meant when it was stored."""
        config = self.config()
        if self.manifest["format_version"] < 3:  # there was no review
            config["data"]["suspects"] = "keep"
        try:
            return Study.model_validate(config, context={"resolved": True})
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"][:2]))
            raise InputError(
                f"{self.folder / 'config.yaml'}, {key}: this installation of calfold cannot run that. It may "
                "lack a method or step that was added. Use the installation that made the version."
            ) from None

    def conventions(self) -> Conventions:
        """Read the sign of the errors and the other conventions that this release knows."""
        stated = self.config()["conventions"]
        return Conventions(**{key: stated[key] for key in Conventions.model_fields if key in stated})

    def has_table(self, name: str) -> bool:
        """Tell whether the version holds a table, since most are left out when empty."""
        return f"{name}.csv" in self.manifest["files"]

    def table(self, name: str) -> pd.DataFrame:
        """Read a table, as text."""
        return read_table(self.folder / f"{name}.csv")

    def set_aside(self, response: str) -> Floats:
        """Return the rows that the review set aside for a response. Before format 3 there are none."""
        if not self.has_table("suspects"):
            return np.empty(0)
        suspects = self.table("suspects")
        own = (suspects["response"] == as_text(response)) & (suspects["set_aside"] == "True")
        return as_numbers(suspects["row"][own])

    def model_files(self) -> dict[tuple[str, str], str]:
        """Return the path of each model file within the folder, by response and model."""
        slugs = self.manifest["slugs"]
        summary = self.table("summary")
        in_no_file = set(summary.loc[summary["method"] == "python", "model"])
        files = {}
        for response, response_slug in slugs["responses"].items():
            for model, model_slug in slugs["models"].items():
                if as_text(model) not in in_no_file:
                    files[response, model] = model_file(response_slug, model_slug)
        return files

    def split(self) -> Split:
        """Read the version's data, in the blocks that they were cut into."""
        data = self.folder / "data"
        if self.manifest["format_version"] == 1:
            return format_1.read_split(data, self.study(), self.manifest["digests"]["inputs"], self.table)
        return read_split(data)

    def software(self) -> dict[str, str]:
        """Return the release of each piece of software that the manifest records."""
        return {
            "calfold": self.release,
            "python": self.manifest["python"],
            "platform": self.manifest["platform"],
            "calfold's code": self.manifest["digests"]["code"]["all"][:12],
            **self.manifest["libraries"],
        }


def installed_software() -> dict[str, str]:
    """Return what `Version.software` would, for a version made now."""
    return {**environment(), "calfold's code": code_digests()["all"][:12], **library_versions()}


def open_version(folder: Path) -> Version:
    """Open a version, and refuse it unless its files are those that its manifest lists."""
    try:
        target = folder.resolve()  # a run may move `latest` meanwhile
        version = Version(target, json.loads((target / "manifest.json").read_bytes()))
        check_format(version.manifest["format_version"], folder)
        damage = version.damage()
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"{folder} has no readable manifest.json. Name a version folder, such as results/NAME/latest."
        ) from None
    if damage:
        raise InputError(
            f"{folder} is damaged: {'; '.join(damage)}. Restore it from a copy, or run its study again."
        )
    return version
