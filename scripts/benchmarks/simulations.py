"""Do the tests and intervals keep their promises? Seeded simulations through calfold's own functions."""

from collections.abc import Sequence

import numpy as np

from calfold.config.split import KFolds
from calfold.config.study import Selection
from calfold.methods.pls import Pls
from calfold.metrics import r2
from calfold.metrics.inference import mean_estimate, r2_interval, rmse_estimate
from calfold.read.dataset import Predictors
from calfold.split.block import Block
from calfold.validate.binding import bind_model
from calfold.validate.cross_validation import choose, cross_validate
from calfold.validate.double import DoubleCV, double_cross_validate
from calfold.validate.permutation import p_value, permute


def on_noise(datasets: int, shuffles: int, nested: int, rows_each: int = 1) -> dict[str, float]:
    """30 samples of 20 noise predictors; PLS with 2 chains of 5 components, in 5 folds, by `minimum`."""
    config = Pls.model_validate({"method": "pls", "max_components": 5, "preprocessing": [[], ["snv"]]})
    selection, specimens = Selection(rule="minimum"), np.arange(30).repeat(rows_each)
    predictors, rows = Predictors(("",) * 20, "headerless", tuple(range(20))), np.arange(len(specimens))
    rejected, single, double = [], [], []
    for seed in range(datasets):
        rng = np.random.default_rng([1, seed])
        X, y = (
            rng.normal(size=(30, 20))[specimens] + 0.3 * rng.normal(size=(len(specimens), 20)),
            rng.normal(size=30)[specimens],
        )
        block = Block(X, predictors, rows, ("",) * len(rows), specimens, {"y": y}, {})
        model = bind_model(block, "y", config, KFolds(method="venetian", k=5), seed)
        permuted = permute(model, selection, shuffles)
        assert isinstance(permuted, np.ndarray)
        rejected.append(p_value(permuted[0], permuted[1:]) <= 0.05)
        if seed < nested:
            outer = double_cross_validate(model, selection)
            assert isinstance(outer, DoubleCV)
            single.append(r2(y, choose(model, [cross_validate(model, "minimum")], selection).predictions[0]))
            double.append(r2(y, outer.predictions))
    found: dict[str, Sequence[float]] = {"rejected": rejected, "CV R2": single, "double-CV R2": double}
    return {name: float(np.mean(values)) for name, values in found.items()}


def interval_coverage(
    specimens: int, rows_each: int, draws: int, heavy_tails: bool = False
) -> dict[str, float]:
    """Errors of variance 1, half of it shared within a unit, and a population R² of 0.9."""
    rng, unit = np.random.default_rng([specimens, rows_each]), np.arange(specimens).repeat(rows_each)

    def noise(size: int) -> np.ndarray:
        return rng.standard_t(4, size) / np.sqrt(2) if heavy_tails else rng.normal(size=size)

    covered = []
    for _ in range(draws):
        e = noise(specimens) if rows_each == 1 else (noise(specimens)[unit] + noise(len(unit))) / np.sqrt(2)
        y = 3 * rng.normal(size=specimens)[unit] + e
        pairs = (rmse_estimate(e, unit), 1), (mean_estimate(e, unit), 0), (r2_interval(y, e, unit), 0.9)
        covered.append([estimate.lower <= target <= estimate.upper for estimate, target in pairs])
    return dict(zip(("RMSEP", "bias", "R2"), np.mean(covered, axis=0).tolist(), strict=True))


def main() -> None:
    print("| rows in a sample | rejected at 5% | mean CV R² | mean double-CV R² |\n|---|---|---|---|")
    for rows_each in (1, 3):
        rejected, single, double = on_noise(2000, 99, 500, rows_each).values()
        print(f"| {rows_each} | {rejected:.1%} | {single:.2f} | {double:.2f} |")
    print("\n| errors | samples | rows in a sample | RMSEP | bias | R² |\n|---|---|---|---|---|---|")
    for heavy_tails in (False, True):
        for specimens, rows_each in (
            (specimens, rows_each) for specimens in (10, 40, 200) for rows_each in (1, 3)
        ):
            shares = " | ".join(
                f"{s:.1%}" for s in interval_coverage(specimens, rows_each, 10_000, heavy_tails).values()
            )
            print(f"| {'t, 4 df' if heavy_tails else 'normal'} | {specimens} | {rows_each} | {shares} |")
