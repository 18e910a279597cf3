"""`calfold.explore`: look at scans before they have references, and choose some."""

from pathlib import Path
from typing import Any

from calfold.api.messages import naming_arguments, read_options
from calfold.service.explore.exploration import Exploration
from calfold.service.explore.explore import explore_scans
from calfold.service.model import ModelOrPath, open_model


class Explored(Exploration):
    """What `explore` returns. `table` has a row for each scan; `odd` and `chosen` are some of them."""

    def save(self, folder: str | Path) -> Path:
        """Write the page, the tables and the figures, in place of those of an earlier call, if unedited."""
        from calfold.report.exploring import write_exploration
        from calfold.versions.replacing import replacing

        with replacing(Path(folder), "explore.html") as new:
            write_exploration(self, new)
        return Path(folder) / "explore.html"

    def __repr__(self) -> str:
        return "\n".join(self.summary)


@naming_arguments
def explore(
    data: Any,
    choose: int = 0,
    model: ModelOrPath | None = None,
    *,
    response: str | None = None,
    **options: Any,
) -> Explored:
    """Find the principal components and the odd scans of a path, DataFrame or array, and choose samples.

    With a `model`, the scans are seen as it sees them.
    """
    stored = None if model is None else open_model(model, response)
    return Explored(**vars(explore_scans(data, stored, choose, read_options(options))))
