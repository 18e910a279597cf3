"""What the driver in `batches` asks of each way to multiply by a fold's XᵀX."""

from collections.abc import Callable
from dataclasses import dataclass

from calfold.base.arrays import Bools, Floats
from calfold.engine.layout import FoldBatch
from calfold.engine.recurrence import Components, Product


@dataclass(frozen=True)
class System:
    """The normal equations XᵀX b = Xᵀy of F folds and m responses, in d dimensions."""

    product: Product
    rhs: Floats  # (F, m, d): Xᵀy, or the centred y in the dual form
    predict: Callable[[Components], Floats]  # centred predictions (h, m, A); NaN where they are inaccurate
    norm: float  # ‖X‖
    least_curvature: Floats  # () or (F,): below this, ‖Xd‖² / ‖d‖² is not resolved
    metric: Floats | None = None  # (F, 1, d): the weights of the inner product
    held_squares: Floats | None = None  # (F,): Σ‖x‖² of the centred held-out rows; None in the dual form


@dataclass(frozen=True)
class Operator:
    """One way to multiply by each fold's XᵀX, prepared once for all the folds."""

    system: Callable[[FoldBatch, slice, Floats], System]  # for some responses and their training means
    dimensions: int
    most_folds: int | None = None  # in one batch
    most_responses: int | None = None
    kernel_resolution: float = 0.0  # where the rows were rebuilt from an XXᵀ with eigenvalues below this
    precise: Bools | bool = True  # the folds whose rows can be subtracted without losing too many digits
    may_converge: Bools | bool = False  # the folds of known rank and condition, where stopping early is safe
