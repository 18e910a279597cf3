"""Do the tests and intervals keep their promises? Seeded simulations through calfold's own functions."""

from itertools import product

import numpy as np

from calfold.base.arrays import Floats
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


def _noise_block(seed: int, rows_each: int) -> Block:
    """Simulate 30 samples of 20 predictors that say nothing of y. A sample's rows are alike."""
    rng = np.random.default_rng([1, seed])
    specimens = np.arange(30).repeat(rows_each)
    n = len(specimens)
    X = rng.normal(size=(30, 20))[specimens] + 0.3 * rng.normal(size=(n, 20))
    y = rng.normal(size=30)[specimens]
    predictors = Predictors(("",) * 20, "headerless", tuple(range(20)))
    return Block(X, predictors, np.arange(n), ("",) * n, specimens, {"y": y}, {})


def on_noise(datasets: int, shuffles: int, nested: int, rows_each: int = 1) -> dict[str, float]:
    """Return how often the permutation test rejects noise at 5%, and the mean R² of the first `nested` sets.

    The search is PLS with 2 chains of 5 components, in 5 folds, by the rule `minimum`.
    """
    config = Pls.model_validate({"method": "pls", "max_components": 5, "preprocessing": [[], ["snv"]]})
    selection = Selection(rule="minimum")
    rejected = []
    single_r2 = []
    double_r2 = []
    for seed in range(datasets):
        block = _noise_block(seed, rows_each)
        model = bind_model(block, "y", config, KFolds(method="venetian", k=5), seed)
        permuted = permute(model, selection, shuffles)
        assert isinstance(permuted, np.ndarray)
        rejected.append(p_value(permuted[0], permuted[1:]) <= 0.05)
        if seed < nested:
            outer = double_cross_validate(model, selection)
            assert isinstance(outer, DoubleCV)
            chosen = choose(model, [cross_validate(model, "minimum")], selection)
            single_r2.append(r2(block.references["y"], chosen.predictions[0]))
            double_r2.append(r2(block.references["y"], outer.predictions))
    return {
        "rejected": float(np.mean(rejected)),
        "CV R2": float(np.mean(single_r2)),
        "double-CV R2": float(np.mean(double_r2)),
    }


def interval_coverage(
    specimens: int, rows_each: int, draws: int, heavy_tails: bool = False
) -> dict[str, float]:
    """Return how often the 95% intervals of RMSEP, bias and R² hold the population's value.

    The errors have variance 1, half of it shared within a specimen, and the population's R² is 0.9.
    """
    rng = np.random.default_rng([specimens, rows_each])
    specimen = np.arange(specimens).repeat(rows_each)  # of each row

    def noise(size: int) -> Floats:
        return rng.standard_t(4, size) / np.sqrt(2) if heavy_tails else rng.normal(size=size)

    targets = {"RMSEP": 1, "bias": 0, "R2": 0.9}
    hits = dict.fromkeys(targets, 0)
    for _ in range(draws):
        e = noise(specimens)
        if rows_each > 1:
            e = (e[specimen] + noise(len(specimen))) / np.sqrt(2)
        y = 3 * rng.normal(size=specimens)[specimen] + e
        estimates = {
            "RMSEP": rmse_estimate(e, specimen),
            "bias": mean_estimate(e, specimen),
            "R2": r2_interval(y, e, specimen),
        }
        for metric, estimate in estimates.items():
            if estimate.lower <= targets[metric] <= estimate.upper:
                hits[metric] += 1
    return {metric: count / draws for metric, count in hits.items()}


def main() -> None:
    """Print the two tables of simulations in docs/validation.md."""
    print("| rows in a sample | rejected at 5% | mean CV R² | mean double-CV R² |\n|---|---|---|---|")
    for rows_each in (1, 3):
        found = on_noise(datasets=2000, shuffles=99, nested=500, rows_each=rows_each)
        print(
            f"| {rows_each} | {found['rejected']:.1%} | {found['CV R2']:.2f} | {found['double-CV R2']:.2f} |"
        )
    print("\n| errors | samples | rows in a sample | RMSEP | bias | R² |\n|---|---|---|---|---|---|")
    for heavy_tails, specimens, rows_each in product((False, True), (10, 40, 200), (1, 3)):
        coverage = interval_coverage(specimens, rows_each, 10_000, heavy_tails)
        errors = "t, 4 df" if heavy_tails else "normal"
        shares = " | ".join(f"{share:.1%}" for share in coverage.values())
        print(f"| {errors} | {specimens} | {rows_each} | {shares} |")
