"""The function behind each rule. `calfold.api` calls the same ones, where a job does a part at a time.

They are named and not imported, since a job may start a new process, which should load only what it uses.
"""

import pkgutil
from typing import Any

from calfold.split.block import Split

STAGES = {
    "snapshot": "versions.inputs:take_snapshot",
    "read": "versions.inputs:read_snapshot",
    "split": "split.blocks:split_dataset",
    "cross_validate": "validate.cross_validation:cross_validate",
    "select": "validate.cross_validation:choose",
    "double_cv": "validate.double:double_cross_validate",
    "permute": "validate.permutation:permute",
    "winner": "validate.winner:find_winner",
    "fit": "designs.analyse.fit:fit_and_analyse",
    "predict": "calibration.result:assess_block",
    "metrics": "results.gather:gather_results",
    "tables": "versions.data:write_tables_and_data",
    "figures": "figures.draw:draw_figures",
    "report": "report.write:write_report",
    "publish": "versions.publish:publish",
}


def call_stage(stage: str, arguments: dict[str, Any]) -> Any:
    """First puts together what a job gets in pieces: the split, the models' outcomes, or its own model."""
    function = pkgutil.resolve_name(f"calfold.{STAGES[stage]}")
    if "blocks" in arguments:
        arguments["split"] = Split(**arguments.pop("blocks"))
    if "outcomes" in arguments:
        from calfold.results.outcome import Outcome

        for models in arguments["outcomes"].values():
            models |= {name: Outcome(**parts) for name, parts in models.items()}
    if "declared" not in arguments:
        return function(**arguments)
    from calfold.validate.binding import bind_model

    return function(bind_model(arguments.pop("calibration"), *arguments.pop("declared")), **arguments)
