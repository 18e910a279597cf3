"""What the methods share that fit anew in each fold, but once for all their settings."""

from calfold.methods.regressor import SpectralMethod, require_two_rows


class FoldwiseMethod(SpectralMethod):
    """A regressor whose every shuffle costs a whole cross-validation, so that it takes fewer."""

    shares_work = True
    refits_shuffles = True

    def check_size(self, rows: int, columns: int) -> None:
        require_two_rows(rows)

    def seconds(self, megabytes: float) -> float:
        return 0.003 + 0.004 * megabytes

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        if asked is None:
            return 19, False
        return asked, True
