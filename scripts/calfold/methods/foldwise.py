"""What the methods share that fit anew in each fold, but once for all their settings."""

from calfold.base.errors import InputError
from calfold.methods.method import SpectralMethod


class FoldwiseMethod(SpectralMethod):
    shares_work = True
    refits_shuffles = True

    def check_size(self, rows: int, columns: int) -> None:
        if rows < 2:
            raise InputError("a fold leaves one row to train on, which is too few. Add samples or folds.")

    def seconds(self, megabytes: float) -> float:
        return 0.003 + 0.004 * megabytes

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        return (19, False) if asked is None else (asked, True)
