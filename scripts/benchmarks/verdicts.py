"""What seeded faults cost, how many the review names, and how often each warning is right.

`python -m benchmarks.verdicts --help` lists the options, which choose tasks, studies and seeds.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.faults import REFERENCE_FAULTS, SCAN_FAULTS, TASKS
from benchmarks.real_data import DATA, SKIPPED
from benchmarks.trials import (
    LOADS,
    SEASONS,
    STUDIES,
    TRUTHS,
    Damage,
    Judgement,
    Trial,
    Trials,
    run_designs,
    run_seasons,
    run_trials,
)
from calfold.base.rounding import UNDEFINED, number
from calfold.results.verdict.status import Status

Line = list[str]

_LARGE = 190  # rows; the other sets have 60 to 72 samples
_SEEDS = {"default": 1, "pls": 3}


def main(arguments: Sequence[str] = ()) -> None:
    """Print the tables of docs/validation.md on faults and warnings."""
    if not DATA.is_dir():
        print(SKIPPED)
        return
    options = _parse(arguments)
    jobs = []
    for study in options.studies:
        for seed in range(options.seeds or _SEEDS[study]):
            with_troubles = study == "pls" and seed == 0
            jobs += [delayed(run_trials)(task, study, seed, with_troubles) for task in options.tasks]
    every = Parallel(options.cores)(jobs)
    print_tables({study: [each for each in every if each.study == study] for study in options.studies})
    if options.tasks_only:
        return
    by_truth = Parallel(options.cores)(delayed(run_designs)(truth) for truth in TRUTHS)
    _print_table(["warning", *TRUTHS], _warning_lines(by_truth))
    by_file = Parallel(options.cores)(delayed(run_seasons)(file) for file in SEASONS)
    header = ["data", "told by", "double CV", "by season", "RMSEP", "covered", "verdict", "CPU time"]
    _print_table(header, _season_lines(dict(zip(SEASONS, by_file, strict=True))), text_columns=2)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.verdicts")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS), metavar="TASK")
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--seeds", type=int, help="splits of each task, each with faults of its own")
    parser.add_argument("--tasks-only", action="store_true", help="leave out the designs and the seasons")
    parser.add_argument("--cores", type=int, default=-1, help="by default, all")
    return parser.parse_args(arguments)


def print_tables(by_study: dict[str, list[Trials]]) -> None:
    """Print the damage, the naming, the cost on sound data and the warnings."""
    header = ["study", "faults", "in", "handled by", "RMSEP", "at worst", "width", "large sets", "at worst"]
    _print_table(header, _damage_lines(by_study), text_columns=4)
    header = ["gross fault", "seeded", "named", "with its cause", "set aside"]
    _print_table(header, _naming_lines(max(by_study.values(), key=len)))
    header = ["study", "runs", "samples named", "set aside", "RMSEP", "at worst", "warned", "CPU time"]
    _print_table(header, [_sound_line(study, trials) for study, trials in by_study.items()])

    columns = {f"sound, {study}": [each.sound for each in trials] for study, trials in by_study.items()}
    for trials in by_study.get("pls", []):
        for trouble, trial in trials.troubled.items():
            columns.setdefault(trouble, []).append(trial)
    _print_table(["warning", *columns], _warning_lines(list(columns.values())))


def _damage_lines(by_study: dict[str, list[Trials]]) -> Iterator[Line]:
    """Give RMSEP and the intervals' width over the sound table's, for each way to handle the faults."""
    for (study, trials), load, block in product(by_study.items(), LOADS, ("calibration", "prediction")):
        damages = [one for each in trials for one in each.damages if (one.load, one.block) == (load, block)]
        ways = {
            "the review": [(each.reviewed, each) for each in damages],
            "deleting them": [(each.deleted, each) for each in damages if each.deleted],
            "nothing": [(each.kept, each) for each in damages if each.kept],
        }
        for way, pairs in ways.items():
            if pairs:
                widths = [trial.width / damage.sound.width for trial, damage in pairs]
                large = [(trial, damage) for trial, damage in pairs if trial.rows >= _LARGE]
                yield [study, load, block, way, *_error_cells(pairs), _ratio(widths), *_error_cells(large)]


def _error_cells(pairs: list[tuple[Trial, Damage]]) -> Line:
    errors = [_error_ratio(trial, damage) for trial, damage in pairs]
    return [_ratio(errors), f"{max(errors):.2f}"] if errors else [UNDEFINED] * 2


def _error_ratio(spoilt: Trial, damage: Damage) -> float:
    """Compare the errors on the whole of a sound prediction block, or else those that are stated."""
    if damage.block == "calibration":
        return spoilt.rmsep_of_all / damage.sound.rmsep_of_all
    return spoilt.rmsep / damage.sound.rmsep


def _naming_lines(trials: list[Trials]) -> Iterator[Line]:
    """Count the rows with each kind of gross fault, and those of them that the review found."""
    damages = [damage for each in trials for damage in each.damages if damage.load == "every kind"]
    seeded = [(fault, damage.reviewed) for damage in damages for fault in damage.gross]
    for cause in (*REFERENCE_FAULTS, *SCAN_FAULTS, "all"):
        own = [(fault, trial) for fault, trial in seeded if cause in (fault.cause, "all")]
        named = [fault.sample in trial.causes for fault, trial in own]
        explained = [trial.causes.get(fault.sample) == fault.cause for fault, trial in own]
        set_aside = [fault.sample in trial.set_aside for fault, trial in own]
        yield [cause, str(len(own)), _share(named), _share(explained), _share(set_aside)]


def _sound_line(study: str, trials: list[Trials]) -> Line:
    """Give what the review names and costs where no fault was seeded."""
    rows = sum(each.sound.rows for each in trials)
    named = sum(len(each.sound.causes) for each in trials)
    set_aside = sum(len(each.sound.set_aside) for each in trials)
    errors = [each.sound.rmsep_of_all / each.sound_kept.rmsep for each in trials]
    seconds = sum(each.sound.seconds for each in trials) / sum(each.sound_kept.seconds for each in trials)
    return [
        study,
        str(len(trials)),
        f"{named / rows:.2%}",
        f"{set_aside / rows:.2%}",
        _ratio(errors),
        f"{max(errors):.2f}",
        _share([bool(each.sound.topics) for each in trials]),
        f"{seconds:.2f}",
    ]


def _warning_lines(columns: Sequence[Sequence[Judgement]]) -> Iterator[Line]:
    """Give the share of each column's studies that get each warning, and each verdict."""
    topics = Counter(topic for column in columns for trial in column for topic in sorted(trial.topics))
    for topic, _ in topics.most_common():
        yield [topic, *(_share([topic in trial.topics for trial in column]) for column in columns)]
    yield ["**any warning**", *(_share([bool(trial.topics) for trial in column]) for column in columns)]
    for status in Status:
        shares = (_share([trial.verdict == status for trial in column]) for column in columns)
        yield [f"verdict `{status}`", *shares]


def _season_lines(by_file: dict[str, dict[str, Trial]]) -> Iterator[Line]:
    """Give the errors foretold and found in a new season, and the time over that of the last, plain study."""
    for file, trials in by_file.items():
        *_, plain = trials.values()
        for told_by, trial in trials.items():
            errors = [number(error, 2) for error in (trial.rmsecv, trial.rmsecv_by_season, trial.rmsep)]
            seconds = f"{trial.seconds / plain.seconds:.2f}"
            yield [file, told_by, *errors, f"{trial.coverage:.0%}", trial.verdict, seconds]


def _ratio(ratios: Sequence[float]) -> str:
    """Return the geometric mean of those ratios that are defined."""
    return f"{np.exp(np.nanmean(np.log(ratios))):.3f}"


def _share(happened: Sequence[bool]) -> str:
    return f"{np.mean(happened):.0%}" if happened else UNDEFINED


def _print_table(header: Line, lines: Iterable[Line], text_columns: int = 1) -> None:
    print(f"| {' | '.join(header)} |")
    print("|" + "---|" * text_columns + "--:|" * (len(header) - text_columns))
    for line in lines:
        print(f"| {' | '.join(line)} |")
    print()


if __name__ == "__main__":
    main(sys.argv[1:])
