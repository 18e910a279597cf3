"""The efficiency of optimal designs against two peers', where those are installed.

The peers are R's AlgDesign (with Rscript on the PATH) and pyoptex. Every design is scored here, by code
that the search does not share. A mixture's last part is left out, which turns Scheffé's quadratic into
an ordinary one.
"""

import importlib.util
import itertools
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.constraints import parse_constraints
from calfold.designs.plan.optimal import optimal_runs
from calfold.designs.plan.optimal_model import model_terms
from calfold.designs.plan.request import PlannedFactor
from calfold.designs.plan.space import Space

_SEEDS = 3
_ALGDESIGN = """
library(AlgDesign); set.seed(1); a <- commandArgs(TRUE)
grid <- read.table("grid"); sizes <- as.integer(a[-1])
found <- if (length(sizes) > 1) optBlock(~., grid, sizes, nRepeats = 200) else
  optFederov(~., grid, sizes, criterion = a[1], nRepeats = 20, space = read.table("region"))
cat(found$rows - 1)
"""


@dataclass(frozen=True)
class Problem:
    """A quadratic model over a space."""

    space: Space
    block_sizes: list[int]
    levels: int  # of each range, in the peers' grid

    @property
    def kept(self) -> list[int]:
        """The factors but for a mixture's last part."""
        return [index for index in range(len(self.space.factors)) if (index,) != self.space.parts[-1:]]

    def allows(self, kept: Floats) -> Bools:
        """Tell which settings of the kept factors are in the region."""
        space = self.space
        if not space.parts:
            return space.holds(kept)
        last = space.total - kept[:, list(space.parts[:-1])].sum(axis=1)
        return space.holds(np.insert(kept, space.parts[-1], last, axis=1).round(9))

    def columns(self, kept: Floats) -> Floats:
        """Return the quadratic's columns, with the intercept first."""
        main = []
        squares = []
        for index, x in zip(self.kept, kept.T, strict=True):
            factor = self.space.factors[index]
            if factor.levels:
                main.append([x == level for level in range(1, len(factor.levels))])
            else:
                main.append([(2 * x - factor.low - factor.high) / (factor.high - factor.low)])
                squares.append(main[-1][0] ** 2)
        products = [a * b for first, second in itertools.combinations(main, 2) for a in first for b in second]
        return np.column_stack([np.ones(len(kept)), *itertools.chain(*main), *products, *squares])

    def axes(self) -> list[Floats]:
        """List each kept factor's values in the peers' grid."""
        space = self.space
        sizes = [len(factor.levels) or self.levels for factor in space.factors]
        return [np.linspace(space.low[index], space.high[index], sizes[index]) for index in self.kept]

    def region(self, draws: int) -> Floats:
        """Return the model's columns at uniform settings, which are found by rejection."""
        levelled = np.array([bool(self.space.factors[index].levels) for index in self.kept])
        low = self.space.low[self.kept]
        high = self.space.high[self.kept] + levelled
        points = np.random.default_rng(0).uniform(low, high, (draws, len(low)))
        points[:, levelled] = np.floor(points[:, levelled])
        return self.columns(points[self.allows(points)])

    def merit(self, kept: Floats, criterion: str) -> float:
        """Return det(XᵀX) to the power 1/p, or the reciprocal of the mean variance of a prediction."""
        assert self.allows(kept).all()
        X = self.columns(kept)
        p = X.shape[1]
        blocks = len(self.block_sizes)
        X = np.hstack([X, (np.eye(blocks) - 1 / blocks)[:, 1:].repeat(self.block_sizes, axis=0)])
        if criterion == "D":
            return float(np.exp(np.linalg.slogdet(X.T @ X)[1] / p))
        region = self.region(400_000)
        return float(len(region) / np.trace(np.linalg.inv(X.T @ X)[:p, :p] @ (region.T @ region)))


def _ranges(names: str, low: float = -1, high: float = 1) -> tuple[PlannedFactor, ...]:
    return tuple(PlannedFactor(name, "", low, high) for name in names)


def problems() -> dict[str, Problem]:
    """List the problems by name."""
    metal = PlannedFactor("M", levels=("Ni", "Pd", "Pt"))
    corner = parse_constraints(["A + B <= 1", "A - C >= -1.2"], "ABCM")
    return {
        "3 ranges, 14 runs": Problem(Space(_ranges("ABC")), [14], 11),
        "8 ranges, 60 runs": Problem(Space(_ranges("ABCDEFGH")), [60], 3),
        "4 ranges, 3 blocks of 8": Problem(Space(_ranges("ABCD")), [8, 8, 8], 5),
        "3 ranges, 3 levels, 2 constraints, 24 runs": Problem(
            Space((*_ranges("ABC"), metal), corner), [24], 11
        ),
        "6 bounded parts, 28 runs": Problem(
            Space(_ranges("ABCDEF", 5, 40), None, (*range(6),), 100), [28], 8
        ),
        "3 parts, 2 ranges, 20 runs": Problem(Space(_ranges("ABCDE", 0, 1), None, (0, 1, 2), 1), [20], 11),
    }


def algdesign(problem: Problem, criterion: str) -> Floats | None:
    """Run Fedorov's exchange over a grid. With blocks, AlgDesign has no criterion I."""
    if not shutil.which("Rscript") or (criterion == "I" and len(problem.block_sizes) > 1):
        return None
    grid = np.array(list(itertools.product(*problem.axes())))
    grid = grid[problem.allows(grid)]
    if len(grid) < 3_000:  # it takes each candidate at most once
        grid = np.tile(grid, (2, 1))
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "grid"), problem.columns(grid)[:, 1:])
        np.savetxt(Path(folder, "region"), problem.region(40_000)[:, 1:])
        Path(folder, "search.R").write_text(_ALGDESIGN, encoding="utf-8")
        command = ["Rscript", "search.R", criterion, *map(str, problem.block_sizes)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return grid[list(map(int, done.stdout.split()))]


def pyoptex(problem: Problem, criterion: str) -> Floats | None:
    """Run coordinate exchange over the same grid. pyoptex has no fixed blocks."""
    if not importlib.util.find_spec("pyoptex") or len(problem.block_sizes) > 1:
        return None
    search = importlib.import_module("pyoptex.doe.fixed_structure")
    metrics = importlib.import_module("pyoptex.doe.fixed_structure.metric")
    importlib.import_module("pyoptex._seed").set_seed(1)
    axes = problem.axes()
    low = problem.space.low[problem.kept]
    high = problem.space.high[problem.kept]

    def natural(coded: Floats) -> Floats:
        return (low + (coded + 1) / 2 * (high - low)).round(9)

    factors = [
        search.Factor(f"x{index}", min=values[0], max=values[-1], levels=values)
        for index, values in enumerate(axes)
    ]
    metric = metrics.Dopt()
    if criterion == "I":
        metric = metrics.Iopt()
        region = problem.region(400_000)
        metric.moments = region.T @ region / len(region)
        metric.preinit = lambda _: None  # which would sample the moments as if no factor had levels

    def forbids(coded: Floats) -> Bools:
        return ~problem.allows(natural(coded))

    functions = search.default_fn(
        factors,
        metric,
        lambda coded: problem.columns(natural(coded)),
        constraints=SimpleNamespace(encode=lambda: forbids, func=lambda: forbids),
    )
    parameters = search.create_parameters(factors, functions, problem.block_sizes[0])
    _, state = search.create_fixed_structure_design(parameters, n_tries=20)
    return natural(state.Y)


def main() -> None:
    """Print the efficiency against each peer, as the least over a few seeds, and the most CPU time."""
    print("| problem | criterion | against AlgDesign | against pyoptex | CPU (s) |\n|---|---|---|---|---|")
    for (name, problem), criterion in itertools.product(problems().items(), "ID"):
        merits = []
        seconds = []
        for seed in range(_SEEDS):
            start = time.process_time()
            terms = model_terms(problem.space, "quadratic")
            runs = optimal_runs(problem.space, terms, problem.block_sizes, criterion, seed)
            seconds.append(time.process_time() - start)
            merits.append(problem.merit(runs[:, problem.kept], criterion))
        cells = []
        for peer in (algdesign, pyoptex):
            theirs = peer(problem, criterion)
            cells.append("" if theirs is None else f"{min(merits) / problem.merit(theirs, criterion):.1%}")
        print(f"| {name} | {criterion} | {' | '.join(cells)} | {max(seconds):.1f} |", flush=True)
