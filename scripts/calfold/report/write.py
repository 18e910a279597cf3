"""Write the files that a person reads."""

from pathlib import Path

from calfold.tables.results import Results


def write_report(results: Results, figures: list[Path], folder: Path) -> None:
    summary = results.tables["summary"][["response", "model", "winner", "RMSEC", "RMSECV", "RMSEP", "unit"]]
    page = f'<!doctype html><meta charset="utf-8">{summary.to_html(index=False)}'
    (folder / "report.html").write_text(page, encoding="utf-8")
    (folder / "summary.txt").write_text(summary.to_string(index=False) + "\n", encoding="utf-8")
