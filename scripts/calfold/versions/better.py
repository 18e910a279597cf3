"""The verdict that `diff` leads with: whether the new version predicts better than the old."""

from collections.abc import Iterator

import numpy as np

from calfold.base.errors import InputError
from calfold.base.rounding import number, p_statement
from calfold.base.specimens import number_by_first_row
from calfold.base.wording import amount, count
from calfold.metrics.comparison import FEWEST_PAIRS, squared_error_difference
from calfold.metrics.inference import ALPHA
from calfold.versions.stored import Version
from calfold.versions.unseen import PairedErrors, errors_on_unseen

_SAME = 1e-9  # of the errors' size


def verdict_lines(old: Version, new: Version) -> Iterator[str]:
    """Say for each response whether the new version is better or worse, or why that cannot be told."""
    try:
        splits = [old.split(), new.split()]
    except InputError:  # the changes in the data say why
        yield "not compared: the samples cannot be read."
        return
    old_units = _units(old)
    new_units = _units(new)
    for response, unit in (old_units | new_units).items():
        try:
            if response not in old_units or response not in new_units:
                raise InputError("only one version has it")
            if unit and old_units[response] not in ("", unit):
                raise InputError(f"its unit changed from {old_units[response]} to {unit}")
            errors = errors_on_unseen(old, new, splits, response)
        except InputError as error:
            yield f"{response}: not compared: {str(error).removesuffix('.')}."
            continue
        sealed = old.manifest["sealed"] or new.manifest["sealed"]
        yield f"{response}: {_judge(errors, unit, sealed)}"


def _units(version: Version) -> dict[str, str]:
    """Return the unit of each of a version's responses."""
    return {name: stated["unit"] for name, stated in version.config()["data"]["responses"].items()}


def _judge(errors: PairedErrors, unit: str, sealed: bool) -> str:
    """Put the paired test of two models' errors in words."""
    predicted = np.isfinite(errors.old + errors.new)
    old = errors.old[predicted]
    new = errors.new[predicted]
    specimens = number_by_first_row(errors.specimens[predicted].tolist())
    n = len(np.unique(specimens))
    left_out = ""
    if not predicted.all():
        left_out = f" That is without {count((~predicted).sum(), 'row')} that a model cannot predict."
    if n < FEWEST_PAIRS:
        advice = "A sealed block is not used." if sealed else "Keep more new samples in the prediction block."
        need = f"The test takes {FEWEST_PAIRS} samples that neither version was fitted on, and has {n}."
        return f"too few samples to tell. {need}{left_out} {advice}"

    samples = count(n, "sample")
    if n < len(old):
        samples += f" ({len(old):,} rows)"
    samples = f"On the {samples} that neither version was fitted on"
    before, after = (number(float(np.sqrt(np.mean(e**2)))) for e in (old, new))
    if np.abs(new - old).max() <= _SAME * np.abs(old).max():
        return f"no change. {samples}, both predict alike: RMSEP is {amount(after, unit)}.{left_out}"
    difference = squared_error_difference(new, old, specimens)
    outcome = "no clear difference"
    if difference.p_value < ALPHA:
        outcome = "better" if difference.value < 0 else "worse"
    test = f"paired t-test of the squared errors by sample, {p_statement(difference.p_value)}"
    return f"{outcome}. {samples}, RMSEP went from {before} to {amount(after, unit)} ({test}).{left_out}"
