"""`calfold.monitor`: does a model still agree with the laboratory?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from calfold.api.messages import naming_arguments, read_options
from calfold.service.model import ModelOrPath, open_model
from calfold.service.monitor.monitoring import Monitoring, monitor_model


class Monitored(Monitoring):
    """What `monitor` returns: `in_control` and `verdict` answer, and `table` and `tests` show why."""

    def save(self, folder: str | Path) -> Path:
        """Write the page, the table and the figures, in place of those of an earlier call.

        If the earlier table was edited, it gets another name first: a scheduled job must go on.
        """
        from calfold.report.monitoring import write_monitoring
        from calfold.versions.replacing import replacing

        with replacing(Path(folder), "monitor.html", rename_edited=True) as new:
            write_monitoring(self, new)
        return Path(folder) / "monitor.html"

    def __repr__(self) -> str:
        return self.verdict


@naming_arguments
def monitor(
    model: ModelOrPath,
    checks: Any,
    date: str,
    *,
    reference: Any = None,
    response: str | None = None,
    error: float | None = None,
    day_first: bool | None = None,
    year_first: bool = False,
    missing: Sequence[str] = (),
    **options: Any,
) -> Monitored:
    """Chart `checks`, a path or DataFrame of scans with references, against their column `date`."""
    monitoring = monitor_model(
        open_model(model, response),
        checks,
        read_options(options),
        date=date,
        day_first=day_first,
        year_first=year_first,
        reference=reference,
        missing=missing,
        error=error,
    )
    return Monitored(**vars(monitoring))
