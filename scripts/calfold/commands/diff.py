"""`calfold diff`: what changed between two versions, and what that did."""

from pathlib import Path
from typing import Annotated

import typer


def diff(
    a: Annotated[Path, typer.Argument(help="A version folder.")],
    b: Annotated[Path, typer.Argument(help="Another, usually the later.")],
) -> None:
    """Say whether B predicts better than A, on samples that neither was fitted on. Then show what changed."""
    from calfold.report.formats import wrapped
    from calfold.versions import compare
    from calfold.versions.better import verdict_lines
    from calfold.versions.stored import open_version

    old = open_version(a)
    new = open_version(b)
    print(f"{old.manifest['version']} → {new.manifest['version']}")
    for verdict in verdict_lines(old, new):
        print("\n".join(wrapped(verdict)))
    print()
    sections = {
        "Data": compare.data_changes(old, new),
        "Config": compare.config_changes(old, new),
        "Software": compare.software_changes(old.software(), new.software()),
        "Choices": compare.choice_changes(old, new),
        "Metrics": compare.metric_changes(old, new),
    }
    for title, found in sections.items():
        lines = ["".join(filter(str.isprintable, line)) for line in found]
        heading = f"{title}:" if lines else f"{title}: the same"
        print("\n  ".join([heading, *lines]))
