"""Say which model file to use, and what it gives away."""

from calfold.base.names import list_names
from calfold.base.wording import count
from calfold.methods.supplied import NOT_STORED, Supplied
from calfold.results.files import model_path, models_by_path, service_path
from calfold.results.results import Results
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.verdict import reach_verdict


def describe_file_to_use(findings: Findings) -> str:
    """Name the file that `predict` takes from the version. Empty if there is none, or it cannot predict."""
    if not findings.winner or not reach_verdict(findings).status.predicts:
        return ""
    study = findings.results.study
    if isinstance(study.models[findings.winner], Supplied):
        return f"It {NOT_STORED}. For new samples, use the result's model in Python."
    if findings.response not in findings.results.for_service:
        file = model_path(study, findings.response, findings.winner)
        return f"For new samples, use {file}. A sealed study is not refitted on all samples."
    text = f"For new samples, use {service_path(study, findings.response)}"
    rows = refitted_rows(findings)
    if not rows:
        return f"{text}."
    return f"{text}: this model, refitted on all {count(rows, 'row')} after the test."


def describe_files(results: Results) -> list[str]:
    """Say what each model file gives away, after its path. Files that give away the same share an entry."""
    paths: dict[str, list[str]] = {}
    for path, model in sorted(models_by_path(results).items()):
        paths.setdefault(model.info.recoverable or "", []).append(path)
    return [f"{list_names(alike)}: {text}" for text, alike in paths.items()]


def refitted_rows(findings: Findings) -> int:
    """Count the rows of the model for service, if they are more than the validated one's. Else return 0."""
    results = findings.results
    if findings.response not in results.for_service:
        return 0
    rows = results.for_service[findings.response].info.n_fitted or 0
    return 0 if rows == results.models[findings.response, findings.model].info.n_fitted else rows
