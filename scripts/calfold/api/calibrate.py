"""`calfold.calibrate`: a whole study in memory."""

import base64
import hashlib
import html
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from calfold.api.inputs import study_of
from calfold.base.errors import InputError
from calfold.procedure.in_memory import run_procedure
from calfold.read.dataset import Dataset
from calfold.results.results import Results
from calfold.results.scorings import Provenance
from calfold.results.verdict.findings import Findings, all_findings
from calfold.service.model import StoredModel
from calfold.split.block import Split
from calfold.validate.dry_run import split_study
from calfold.versions.digests import code_digests, digest, library_versions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Section = Mapping[str, Any] | None


@dataclass(frozen=True, repr=False)
class Result:
    """Each result table is an attribute, under its file's name: `summary`, `metrics` and so on."""

    results: Results
    dataset: Dataset
    split: Split
    digests: dict[str, Any]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name == "results" or name not in self.results.tables.by_name():
            raise AttributeError(f"The result has no attribute or table {name!r}.")
        return self.results.tables.by_name()[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.results.tables.by_name()]

    @property
    def models(self) -> dict[tuple[str, str], StoredModel]:
        """By response and name."""
        return self.results.models

    @property
    def model(self) -> StoredModel:
        """The winner, where there is one response."""
        first, *others = all_findings(self.results)
        if others:
            raise InputError("There are several responses. Take a model from .models[response, name].")
        return self.models[first.response, first.model]

    def figure(self, name: str, response: str | None = None) -> "Figure":
        """One of the report's, such as "predicted-cv". By default, of the first response."""
        from calfold.figures.draw import catalogue
        from calfold.figures.export import laid_out

        response = response or next(iter(self.results.study.data.responses))
        drawings = {each: draw for own, _, each, draw in catalogue(self.results) if own.response == response}
        if name not in drawings:
            raise InputError(f'{response} has no figure "{name}". Choose from: {", ".join(drawings)}.')
        with laid_out(drawings[name], name) as (_, figure):
            return figure

    def save(self, folder: str | Path) -> Path:
        """Write all that a version holds to a new folder, which `calfold verify` can check."""
        from calfold.figures.draw import draw_figures
        from calfold.report.write import write_report
        from calfold.versions.atomic import appearing
        from calfold.versions.data import write_tables_and_data
        from calfold.versions.publish import assemble

        folder, results = Path(folder), self.results
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder} is in use, and nothing is overwritten. Name a new folder.")
        provenance = {"version": results.version, "libraries": results.libraries, "digests": self.digests}
        with tempfile.TemporaryDirectory() as scratch, appearing(folder) as partial:
            write_tables_and_data(results, self.dataset, self.split, Path(scratch))
            draw_figures(results, Path(scratch))
            write_report(results, [Path(scratch)], Path(scratch))
            assemble(partial, results.study, provenance, [Path(scratch)])
        return folder

    def __repr__(self) -> str:
        from calfold.report.write import brief

        return "\n".join(brief(self.results))

    def _repr_html_(self) -> str:
        images = "".join(
            image for findings in all_findings(self.results)[:4] for image in self._images(findings)
        )
        return f"<pre>{html.escape(repr(self))}</pre>{images}"

    def _images(self, findings: Findings) -> list[str]:
        from calfold.figures.draw import catalogue
        from calfold.figures.export import as_png

        wanted = (f"predicted-{findings.sources(findings.model)[-1]}", "selection-", "errors-order")
        return [
            f'<img width="340" alt="{html.escape(name)}" src="data:image/png;base64,'
            f'{base64.b64encode(as_png(draw)).decode()}">'
            for own, _, name, draw in catalogue(self.results)
            if own.response == findings.response and name.startswith(wanted)
        ]


def calibrate(
    X: Any,
    y: Any,
    *,
    models: Section = None,
    split: Section = None,
    folds: Section = None,
    groups: Any = None,
    data: Section = None,
    selection: Section = None,
    checks: Section = None,
    conventions: Section = None,
    optimise: Section = None,
    seed: int = 0,
) -> Result:
    """Split, select, validate and fit, as a run would. Nothing is written.

    X is (n, p): an array, or a DataFrame whose column names are the wavelengths or the factors. y is (n,), or
    (n, m) for m responses, with NaN for a missing reference. Rows with equal `groups` stay together. Other
    keywords take what the study file's sections take, and default to what `calfold init` would write.
    """
    sections = {"models": models, "split": split, "folds": folds, "data": data, "selection": selection}
    study, dataset = study_of(
        X,
        y,
        groups,
        sections | {"checks": checks, "conventions": conventions, "optimise": optimise, "seed": seed},
    )
    blocks, libraries = split_study(study, dataset), library_versions()
    values = hashlib.sha256(b"".join(each.tobytes() for each in (dataset.X, *dataset.references.values())))
    inputs = {
        "data": digest([values.hexdigest(), dataset.samples, dataset.predictors.names, dataset.metadata])
    }
    digests = {"inputs": inputs, "config": digest(study), "code": code_digests()}
    provenance = Provenance(digest([digests, libraries])[:12], libraries, digest(study)[:12])
    return Result(run_procedure(study, blocks, provenance), dataset, blocks, digests)
