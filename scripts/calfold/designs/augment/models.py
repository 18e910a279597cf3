"""What a study must say anew, so that it analyses the new runs with the others."""

from calfold.designs.augment.experiment import Experiment, Kind, NextRuns
from calfold.designs.augment.study_file import Change
from calfold.methods.surface import Surface
from calfold.validate.dry_run import Config


def model_changes(config: Config, experiment: Experiment, runs: NextRuns) -> list[Change]:
    """Give every surface the block, and the leading one its new terms. `config` is the study as written."""
    # Kriging has no blocks, and its rivals must not gain a term with each batch.
    is_kriged = Kind.IMPROVEMENT in (runs.kind, *experiment.purposes)
    has_blocks = not is_kriged and experiment.next_block(len(runs.settings)) > 0
    changes = []
    for name, model in experiment.study.models.items():
        if not isinstance(model, Surface):
            continue
        written = config["models"][name]
        keys = runs.model_keys.get(name, {})
        if has_blocks and "predict_for" not in written:  # the first block may come to lie far from the top
            keys = {"predict_for": "last"} | keys
        if has_blocks and model.block is None:
            keys = {"block": experiment.block_column} | keys
        replaced = ("degree", "interactions") if "terms" in keys else ()
        changed = {key: value for key, value in written.items() if key not in replaced} | keys
        if changed != written:
            changes.append(Change("models", name, changed))
    return changes
