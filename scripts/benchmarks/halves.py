"""Do limits and intervals keep their stated rates on real data? Each task is cut in random halves."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_data import CHAINS, DATA, SKIPPED, TASKS
from calfold.base.arrays import Floats
from calfold.calibration.assessment import Calibration
from calfold.calibration.final import fit_model
from calfold.config.data import Data
from calfold.config.split import KFolds, SizedSplit
from calfold.config.study import Selection
from calfold.methods.pls import Pls
from calfold.read.study_data import read_dataset
from calfold.split.block import Block
from calfold.split.blocks import split_dataset
from calfold.validate.binding import bind_model
from calfold.validate.cross_validation import choose, cross_validate
from calfold.validate.double import double_cross_validate, join_outer_folds


def rates(path: Path, response: str, halves: int) -> Iterator[dict[str, float]]:
    """Fit one random half of a table, and yield the shares of the other that are flagged and covered."""
    dataset = read_dataset(Data.model_validate({"path": path, "responses": {response: ""}}))
    for seed in range(halves):
        split = split_dataset(dataset, SizedSplit(method="random", size=0.5), None, "together", seed)
        calibration = _fit_proposed_pls(split.calibration, response, seed)
        new = split.prediction.measured(response)
        yield _shares(calibration, new.X, new.references[response], seed)


def _fit_proposed_pls(block: Block, response: str, seed: int) -> Calibration:
    """Fit the PLS study that `calfold init` proposes."""
    specimens = int(block.measured(response).specimens.max() + 1)
    components = min(20, specimens // 3)
    config = Pls.model_validate({"method": "pls", "max_components": components, "preprocessing": CHAINS})
    model = bind_model(block, response, config, KFolds(method="venetian"), seed)
    chosen = choose(model, [cross_validate(model, "minimum")], Selection())
    double = join_outer_folds([double_cross_validate(model, Selection())])
    return fit_model(model, chosen.choice, double).calibration


def _shares(calibration: Calibration, X: Floats, y: Floats, seed: int) -> dict[str, float]:
    """Return the shares of sound and of faulty spectra that are flagged, and of references covered."""
    found = calibration.assess(X)
    covered = (found.lower <= y) & (y <= found.upper)
    reflectance = 100 * 10**-X
    spiked = X.copy()
    spiked[:, np.random.default_rng(seed).integers(X.shape[1])] += 0.1 * np.ptp(X, axis=1)
    shifted = np.column_stack([X[:, 0], X[:, :-1]])
    return {
        "outside": found.outside.mean(),
        "in % reflectance": calibration.assess(reflectance).outside.mean(),
        "with a spike": calibration.assess(spiked).outside.mean(),
        "shifted": calibration.assess(shifted).outside.mean(),
        "covered": covered.mean(),
        "top fifth by T²": covered[found.t2 >= np.quantile(found.t2, 0.8)].mean(),
        "top fifth by prediction": covered[found.prediction >= np.quantile(found.prediction, 0.8)].mean(),
    }


def main() -> None:
    """Print each task's mean rates over 30 halves, in per cent."""
    if not DATA.is_dir():
        print(SKIPPED)
        return
    means = {}
    for name, response in TASKS:
        by_half = pd.DataFrame(rates(DATA / f"{name}.csv", response, 30))
        means[f"{Path(name).name}, {response}"] = by_half.mean()
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    print(f"| task | {' | '.join(table.columns)} |")
    print("|---|" + "--:|" * len(table.columns))
    for task, row in table.iterrows():
        print(f"| {task} | {' | '.join(f'{100 * share:.1f}' for share in row)} |")
