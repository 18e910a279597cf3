"""What `calfold adapt` prints."""

from collections.abc import Iterator

from calfold.base.rounding import number
from calfold.base.wording import amount, printable
from calfold.report.formats import wrapped
from calfold.service.adapt.corrections import NONE
from calfold.service.model import StoredModel


def describe_adaptation(model: StoredModel) -> Iterator[str]:
    about, done = model.about, model.about["adaptation"]
    standards, scale = "standards" in done["inputs"], model.calibration.transform

    def size(value: float) -> str:
        return amount(number(value), about["unit"])

    what = "difference from the first instrument's predictions" if standards else "prediction error"
    where = f", on the {scale} scale" if scale != "none" else f", in {about['unit']}" * bool(about["unit"])
    yield printable(f"{about['response']}: root mean square {what}{where}")
    yield f"(n = {done['n']:,} {'standards' if standards else 'samples'}, each left out in turn)"
    for method, error in done["candidates"].items():
        yield f"  {method:<34}{number(error):>8}" + "  chosen" * (method == done["method"])
    lines = [
        "No correction gains enough to tell it from chance, so none is made." * (done["method"] == NONE),
        f"Expect {size(done['after'])}, against {size(done['before'])} uncorrected. For that figure "
        "the choice itself was made again without each sample, so it does not flatter.",
    ]
    if standards and about.get("error"):
        lines.append(f"Added to the model's own error, that makes about {size(about['error']['value'])}.")
    for text in (" ".join(lines).strip(), *(f"Note: {note}" for note in done["notes"])):
        yield from wrapped(text)
