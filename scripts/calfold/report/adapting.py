"""What `calfold adapt` prints."""

from collections.abc import Iterator

from calfold.base.rounding import number
from calfold.base.wording import amount, printable
from calfold.calibration.info import Adaptation, ModelInfo
from calfold.report.formats import wrapped
from calfold.service.adapt.corrections import NONE
from calfold.service.model import StoredModel


def describe_adaptation(model: StoredModel) -> Iterator[str]:
    """Yield the lines for a terminal: each correction's error, the error to expect, and the notes."""
    info = model.info
    adaptation = info.adaptation
    assert adaptation is not None
    if "standards" in adaptation.inputs:
        measure = "difference from the first instrument's predictions"
        samples = "standards"
    else:
        measure = "prediction error"
        samples = "samples"
    heading = f"{info.response}: root mean square {measure}"
    if model.calibration.transform != "none":
        heading += f", on the {model.calibration.transform} scale"
    elif info.unit:
        heading += f", in {info.unit}"
    yield printable(heading)
    yield f"(n = {adaptation.n:,} {samples}, each left out in turn)"
    for method, error in adaptation.candidates.items():
        line = f"  {method:<34}{number(error):>8}"
        yield f"{line}  chosen" if method == adaptation.method else line
    yield from wrapped(_expectation(info, adaptation))
    if info.usable is False:
        yield "The new model is not usable."
    for note in adaptation.notes:
        yield from wrapped(f"Note: {note}")


def _expectation(info: ModelInfo, adaptation: Adaptation) -> str:
    """Say what error to expect of the new model."""

    def size(value: float) -> str:
        return amount(number(value), info.unit)

    assert adaptation.after_interval is not None
    lower, upper = adaptation.after_interval
    sentences = []
    if adaptation.method == NONE:
        sentences.append("No correction gains enough to tell it from chance, so none is made.")
    sentences.append(
        f"With the choice made again without each sample, that is {size(adaptation.after)} (95% interval "
        f"{number(lower)} to {number(upper)}), against {size(adaptation.before)} uncorrected."
    )
    if info.error is None:
        return " ".join(sentences)
    error = size(info.error.value)
    if "standards" in adaptation.inputs:
        sentences.append(f"With the model's own error, expect about {error}.")
    elif info.error.value == adaptation.after:
        sentences.append(f"Expect about {error}.")
    else:
        sentences.append(f"Expect about {error}, from the model's own error: these samples prove no other.")
    return " ".join(sentences)
