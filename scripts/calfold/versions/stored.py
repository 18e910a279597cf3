"""Open a finished version."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd
import yaml

from calfold.base.errors import InputError
from calfold.base.format import check_format
from calfold.methods.study import Study
from calfold.split.block import Split
from calfold.versions import format_1
from calfold.versions.data import read_split
from calfold.versions.digests import damaged_files


def read_table(source: Path | IO[str]) -> pd.DataFrame:
    """As text, so that an ID such as 001 or NA survives."""
    return pd.read_csv(source, dtype=str, keep_default_na=False)


@dataclass(frozen=True)
class Version:
    folder: Path
    manifest: dict[str, Any]

    def damage(self) -> list[str]:
        return [
            f"{name} {'was changed' if (self.folder / name).exists() else 'is missing'}"
            for name in damaged_files(self.folder, self.manifest["files"])
        ]

    def config(self) -> dict[str, Any]:
        return yaml.safe_load((self.folder / "config.yaml").read_bytes())

    def study(self) -> Study:
        return Study.model_validate(self.config(), context={"resolved": True})

    def table(self, name: str) -> pd.DataFrame:
        return read_table(self.folder / f"{name}.csv")

    def split(self) -> Split:
        if self.manifest["format_version"] == 1:
            return format_1.read_split(
                self.folder / "data", self.study(), self.manifest["digests"]["inputs"], self.table
            )
        return read_split(self.folder / "data")

    def software(self) -> dict[str, str]:
        return describe_software(self.manifest)


def describe_software(manifest: dict[str, Any]) -> dict[str, str]:
    code = {"calfold's code": manifest["digests"]["code"]["all"][:12]}
    return {key: manifest[key] for key in ("calfold", "python", "platform")} | code | manifest["libraries"]


def open_version(folder: Path) -> Version:
    """Refuses a version whose files are not those that its manifest lists."""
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
