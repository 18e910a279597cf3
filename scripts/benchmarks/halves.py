"""Do limits and intervals keep their stated rates on real data? Each task is cut in random halves."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from calfold.config.data import Data
from calfold.config.split import KFolds, SizedSplit
from calfold.config.study import Selection
from calfold.designs.analyse.fit import fit_and_analyse
from calfold.methods.pls import Pls
from calfold.read.study_data import read_dataset
from calfold.split.blocks import split_dataset
from calfold.validate.binding import bind_model
from calfold.validate.cross_validation import choose, cross_validate
from calfold.validate.double import double_cross_validate

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
TASKS = {
    "tecator": ("fat", "protein"),
    "gasoline": ("octane",),
    "soil": ("Nt", "Ciso", "CEC"),
    "sugarcane": ("CP", "ADF"),
    "benchmark/beer": ("extract",),
    "benchmark/biscuit": ("fat", "sucrose"),
    "benchmark/tablets-1": ("assay",),
    "benchmark/cassava": ("carotene",),
}
CHAINS = [[], ["snv"], ["snv", {"savgol": {"window": 11, "order": 2, "derivative": 1}}]]


def rates(path: Path, response: str, halves: int) -> Iterator[dict[str, float]]:
    """The PLS study that `calfold init` proposes, fitted on one half and tried on the other."""
    dataset = read_dataset(Data.model_validate({"path": path, "responses": {response: ""}}))
    for seed in range(halves):
        split = split_dataset(dataset, SizedSplit(method="random", size=0.5), None, "together", seed)
        count = min(20, int(split.calibration.measured(response).specimens.max() + 1) // 3)
        config = Pls.model_validate({"method": "pls", "max_components": count, "preprocessing": CHAINS})
        model = bind_model(split.calibration, response, config, KFolds(method="venetian"), seed)
        chosen = choose(model, [cross_validate(model, "minimum")], Selection())
        double = double_cross_validate(model, Selection())
        assess, new = (
            fit_and_analyse(model, chosen, [double]).calibration.assess,
            split.prediction.measured(response),
        )
        X, y, found = new.X, new.references[response], assess(new.X)
        spiked = X.copy()
        spiked[:, np.random.default_rng(seed).integers(X.shape[1])] += 0.1 * np.ptp(X, axis=1)
        covered = (found.lower <= y) & (y <= found.upper)
        yield {
            "outside": found.outside.mean(),
            "in % reflectance": assess(100 * 10**-X).outside.mean(),
            "with a spike": assess(spiked).outside.mean(),
            "shifted": assess(np.column_stack([X[:, 0], X[:, :-1]])).outside.mean(),
            "covered": covered.mean(),
            "top fifth by T²": covered[found.t2 >= np.quantile(found.t2, 0.8)].mean(),
            "top fifth by prediction": covered[found.prediction >= np.quantile(found.prediction, 0.8)].mean(),
        }


def main() -> None:
    if not DATA.is_dir():
        print("Skipped: ../shared, with the real data, is absent.")
        return
    table = pd.DataFrame(
        {
            f"{Path(name).name}, {response}": pd.DataFrame(rates(DATA / f"{name}.csv", response, 30)).mean()
            for name, responses in TASKS.items()
            for response in responses
        }
    ).T
    table.loc["mean"] = table.mean()
    print(f"| task | {' | '.join(table.columns)} |\n|---|{'--:|' * table.shape[1]}")
    for task, row in table.iterrows():
        print(f"| {task} | {' | '.join(f'{100 * share:.1f}' for share in row)} |")
