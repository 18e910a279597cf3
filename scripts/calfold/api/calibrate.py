"""`calfold.calibrate`: a whole study in memory."""

import base64
import hashlib
import html
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from calfold.api.inputs import BOTH_BLOCKS_IN_X, study_of
from calfold.api.messages import reworded
from calfold.base.errors import InputError
from calfold.base.notes import WARNING
from calfold.methods.supplied import NOT_STORED, Supplied
from calfold.procedure.in_memory import run_procedure
from calfold.read.dataset import Dataset
from calfold.results.results import Results
from calfold.results.scorings import Provenance
from calfold.results.verdict.findings import Findings, all_findings
from calfold.service.model import StoredModel
from calfold.split.block import Split
from calfold.split.laboratory import laboratory_notes
from calfold.split.sealing import shown_split
from calfold.validate.dry_run import split_study
from calfold.versions.digests import code_digests, digest, library_versions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SectionKeys = Mapping[str, Any]  # one section of a study file, as it would be written there

_MOST_RESPONSES_SHOWN = 4  # in a notebook
_IN_MEMORY = {  # what errors say, where there is neither a study file nor a data file
    "config, ": "",
    "config: ": "",
    "arrays, ": "",
    "arrays: ": "",
    'Set data.decimal to "." or ",".': "Convert the column to numbers.",
    "Give the prediction block's path, its sheet, or both.": BOTH_BLOCKS_IN_X,
}


@dataclass(frozen=True, repr=False)
class Result:
    """What `calibrate` returns. Each table is an attribute, under its file's name, such as `summary`."""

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
        """Return every validated model, by its response and its name."""
        return self.results.models

    @property
    def for_service(self) -> dict[str, StoredModel]:
        """Return each response's winner, refitted on all samples. A sealed study has none."""
        return self.results.for_service

    @property
    def model(self) -> StoredModel:
        """Return the model for service, or a sealed study's winner, where there is one response."""
        first, *others = all_findings(self.results)
        if others:
            raise InputError(
                "There are several responses. Take a model from .for_service[response] or from .models."
            )
        return self.for_service.get(first.response, self.models[first.response, first.model])

    @property
    def accepted(self) -> bool:
        """Tell whether there are limits under `accept`, and all are met. `acceptance` is their table."""
        passed = self.results.tables.acceptance["passed"]
        return bool(len(passed) and passed.all())

    def figure(self, name: str, response: str | None = None) -> "Figure":
        """Draw one of the report's figures, such as "predicted-cv". By default it is the first response's."""
        from calfold.figures.catalogue import catalogue
        from calfold.figures.export import laid_out

        response = response or next(iter(self.results.study.data.responses))
        drawings = {}
        for entry in catalogue(self.results):
            if entry.findings.response == response:
                drawings[entry.name] = entry.draw
        if name not in drawings:
            raise InputError(f'{response} has no figure "{name}". Choose from: {", ".join(drawings)}.')
        with laid_out(drawings[name], name) as (_, figure):
            return figure

    def save(self, folder: str | Path) -> Path:
        """Write all that a version holds to a new folder, which `calfold verify` can check."""
        from calfold.base.atomic import appearing
        from calfold.figures.draw import draw_figures
        from calfold.report.write import write_report
        from calfold.versions.data import write_tables_and_data
        from calfold.versions.publish import assemble

        folder = Path(folder)
        results = self.results
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder} is in use, and nothing is overwritten. Name a new folder.")
        provenance = {"version": results.version, "libraries": results.libraries, "digests": self.digests}
        with tempfile.TemporaryDirectory() as scratch, appearing(folder) as partial:
            write_tables_and_data(results, self.dataset, self.split, Path(scratch))
            draw_figures(results, Path(scratch))
            write_report(results, [Path(scratch)], Path(scratch))
            assemble(partial, results.study, provenance, [Path(scratch)])
        for name, method in results.study.models.items():
            if isinstance(method, Supplied):
                warnings.warn(
                    f"The results of {name} are saved, but not the model: it {NOT_STORED}.", stacklevel=2
                )
        return folder

    def __repr__(self) -> str:
        from calfold.report.formats import wrapped
        from calfold.report.terminal import brief

        # No study file was printed first, to say which columns and rows count.
        remarks = [note for note in self.dataset.notes if not note.startswith(WARNING)]
        split = shown_split(self.split, self.results.study.split.sealed)
        remarks += [note.text for note in laboratory_notes(split) if not note.warning]
        reading = [line for note in remarks for line in wrapped(note, "Note: ")]
        return "\n".join([*brief(self.results), *reading])

    def _repr_html_(self) -> str:
        images = []
        for findings in all_findings(self.results)[:_MOST_RESPONSES_SHOWN]:
            images += self._images(findings)
        return f"<pre>{html.escape(repr(self))}</pre>{''.join(images)}"

    def _images(self, findings: Findings) -> list[str]:
        """Return the HTML of the few figures of a response that a notebook shows."""
        from calfold.figures.catalogue import catalogue
        from calfold.figures.export import as_png

        best_source = findings.sources(findings.model)[-1]
        wanted = (f"predicted-{best_source}", "selection-", "errors-order")
        images = []
        for entry in catalogue(self.results):
            if entry.findings.response == findings.response and entry.name.startswith(wanted):
                png = base64.b64encode(as_png(entry.draw)).decode()
                images.append(
                    f'<img width="340" alt="{html.escape(entry.name)}" src="data:image/png;base64,{png}">'
                )
        return images


@reworded(_IN_MEMORY)
def calibrate(
    X: Any,
    y: Any,
    *,
    models: SectionKeys | None = None,
    split: SectionKeys | None = None,
    folds: Any = None,
    groups: Any = None,
    data: SectionKeys | None = None,
    selection: SectionKeys | None = None,
    checks: SectionKeys | None = None,
    conventions: SectionKeys | None = None,
    optimise: SectionKeys | None = None,
    accept: SectionKeys | None = None,
    seed: int = 0,
    cores: int = 1,
) -> Result:
    """Split, select, validate and fit, as a run would. Nothing is written.

    X is (n, p): an array, or a DataFrame whose column names are the wavelengths or the factors. y is (n,), or
    (n, m) for m responses, with NaN for a missing reference. Rows with equal `groups` stay together. Labelled
    rows are paired by label. Other keywords take what the study file's sections take, and whatever they leave
    open is as `calfold init` would write it for the same table. A model may also be any object with `fit`
    and `predict`, and `folds` a scikit-learn splitter or each row's fold. The work is shared among `cores`
    processes, with the same numbers.
    """
    if not isinstance(cores, Integral) or cores < 1:
        raise InputError(f"cores must be a whole number from 1, not {cores!r}.")
    sections = {
        "models": models,
        "split": split,
        "folds": folds,
        "data": data,
        "selection": selection,
        "checks": checks,
        "conventions": conventions,
        "optimise": optimise,
        "accept": accept,
        "seed": seed,
    }
    study, dataset = study_of(X, y, groups, sections)
    blocks = split_study(study, dataset)
    libraries = library_versions()
    digests = {"inputs": {"data": _digest_data(dataset)}, "config": digest(study), "code": code_digests()}
    version = digest([digests, libraries])[:12]
    provenance = Provenance(version, libraries, configuration=digest(study)[:12])
    return Result(run_procedure(study, blocks, provenance, int(cores)), dataset, blocks, digests)


def _digest_data(dataset: Dataset) -> str:
    """Digest the numbers and labels that were given, as a run digests its files."""
    numbers = hashlib.sha256(dataset.X.tobytes())
    for references in dataset.references.values():
        numbers.update(references.tobytes())
    labels = [dataset.samples, dataset.predictors.names, dataset.metadata]
    return digest([numbers.hexdigest(), *labels, *dataset.duplicates.values()])
