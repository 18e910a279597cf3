"""An array whose elements are spreadsheet formulas, so that the predicting code can be traced to a workbook.

This module is that array's namespace. It has the part of the array API standard that linear models use.
A formula is written for any sample: `SAMPLE` stands for the sample's column on the sheet Working.
"""

import builtins
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xlsxwriter.utility import xl_col_to_name

from calfold.base.arrays import Floats

SAMPLE = "@"
FIRST_ROW = 3  # of the formulas on Working, under its heading
_CELL = re.compile(rf"{SAMPLE}(\d+)")
_LONGEST = 150  # characters; a longer formula gets a cell of its own before it is built upon
_CONSTANTS_IN_A_COLUMN = 100_000

float64 = float


@dataclass
class Working:
    """The cells that tracing has filled: a column of formulas for a sample, and columns of constants."""

    formulas: list[str] = field(default_factory=list)
    constants: list[list[float]] = field(default_factory=lambda: [[]])
    _cells: dict[tuple[str, ...], list[str]] = field(default_factory=dict)
    _ranges: dict[bytes, str] = field(default_factory=dict)

    def place(self, formulas: Sequence[str]) -> list[str]:
        """Give the formulas cells one under the other, unless they have such cells. Return the cells."""
        rows = [int(found[1]) for found in map(_CELL.fullmatch, formulas) if found]
        if len(rows) == len(formulas) and (np.diff(rows) == 1).all():
            return list(formulas)
        key = tuple(formulas)
        if key not in self._cells:
            first = FIRST_ROW + len(self.formulas)
            self._cells[key] = [f"{SAMPLE}{first + index}" for index in range(len(formulas))]
            self.formulas += formulas
        return self._cells[key]

    def range_of(self, values: Floats) -> str:
        """Put numbers on the sheet Constants, one under the other, and return their range."""
        key = values.tobytes()
        if key not in self._ranges:
            if len(self.constants[-1]) > _CONSTANTS_IN_A_COLUMN:
                self.constants.append([])
            column = self.constants[-1]
            letter = xl_col_to_name(len(self.constants) - 1)
            self._ranges[key] = f"Constants!${letter}${len(column) + 1}:${letter}${len(column) + len(values)}"
            column += values.tolist()
        return self._ranges[key]


def _operator(template: str) -> Callable[..., "Cells"]:
    return lambda *operands: _elementwise(template, operands)


class Cells:
    """A traced array. `formulas` holds those of one sample, so its first dimension is 1."""

    __array_ufunc__ = None  # NumPy then leaves `array * cells` to this class, and refuses its own functions

    def __init__(self, formulas: NDArray[np.object_], working: Working) -> None:
        self.formulas = formulas
        self.working = working

    def __array_namespace__(self) -> Any:
        return sys.modules[__name__]

    def __bool__(self) -> bool:
        raise TypeError("A formula has no value to branch on.")

    @property
    def shape(self) -> tuple[int | None, ...]:
        return (None, *self.formulas.shape[1:])

    def __getitem__(self, key: Any) -> "Cells":
        return Cells(self.formulas[key], self.working)

    def placed(self) -> "Cells":
        """Give each formula a cell, and refer to that from now on."""
        cells = self.working.place(self.formulas.ravel().tolist())
        self.formulas = np.array(cells, dtype=object).reshape(self.formulas.shape)
        return self

    def range(self) -> str:
        """Return the range of a sample's cells."""
        cells = self.placed().formulas.ravel()
        return f"{cells[0]}:{cells[-1]}"

    def __matmul__(self, matrix: Floats) -> "Cells":
        """Multiply (n, p) by a constant (p,) or (p, k). Each sum leaves out the zeros at its ends."""
        cells = self.placed().formulas.ravel()
        sums = []
        for weights in np.atleast_2d(matrix.T):
            used = np.flatnonzero(weights)
            if len(used):
                constants = self.working.range_of(weights[used[0] : used[-1] + 1])
                sums.append(f"SUMPRODUCT({cells[used[0]]}:{cells[used[-1]]},{constants})")
            else:
                sums.append("0")
        return Cells(np.array(sums, dtype=object).reshape(1, *matrix.shape[1:]), self.working).placed()

    __add__ = _operator("({0}+{1})")
    __radd__ = _operator("({1}+{0})")
    __sub__ = _operator("({0}-{1})")
    __rsub__ = _operator("({1}-{0})")
    __mul__ = _operator("({0}*{1})")
    __rmul__ = _operator("({1}*{0})")
    __truediv__ = _operator("({0}/{1})")
    __rtruediv__ = _operator("({1}/{0})")
    __pow__ = _operator("({0}^{1})")
    __neg__ = _operator("(-{0})")
    __abs__ = _operator("ABS({0})")
    __lt__ = _operator("({0}<{1})")
    __le__ = _operator("({0}<={1})")
    __gt__ = _operator("({0}>{1})")
    __ge__ = _operator("({0}>={1})")
    __eq__ = _operator("({0}={1})")  # type: ignore[assignment]
    __and__ = _operator("AND({0},{1})")
    __or__ = _operator("OR({0},{1})")
    __invert__ = _operator("NOT({0})")


def literal(value: float | bool) -> str:
    """Write a constant as a formula holds it. A spreadsheet has no infinity, and its NaN is an error."""
    if isinstance(value, bool):
        return str(value).upper()
    if np.isnan(value):
        return "NA()"
    text = repr(builtins.min(builtins.max(value, -1e307), 1e307)).upper().removesuffix(".0")
    return f"({text})" if text.startswith("-") else text


def _elementwise(template: str, operands: Sequence[Any]) -> Cells:
    """Fill in the template for each element, with NumPy's broadcasting. Some operands may be constants."""
    traced = [operand for operand in operands if isinstance(operand, Cells)]
    shapes = [each.formulas.shape if isinstance(each, Cells) else np.shape(each) for each in operands]
    size = np.prod(np.broadcast_shapes(*shapes))
    for cells in traced:
        longest = builtins.max((len(str(formula)) for formula in cells.formulas.flat), default=0)
        if cells.formulas.size < size or longest > _LONGEST:
            cells.placed()
    texts = [each.formulas if isinstance(each, Cells) else _literals(each) for each in operands]
    formulas = np.frompyfunc(template.format, len(texts), 1)(*texts)
    return Cells(np.asarray(formulas, dtype=object), traced[0].working)


def _literals(constants: Any) -> NDArray[np.object_]:
    return np.frompyfunc(literal, 1, 1)(np.asarray(constants))


def _reduction(function: str, of_nothing: str = "NA()") -> Callable[..., Cells]:
    """Return a function that reduces each row of (n, p) with a spreadsheet's function."""

    def reduce_rows(X: Cells, axis: int = 1, keepdims: bool = False) -> Cells:
        if axis not in (1, -1) or X.formulas.ndim != 2:
            raise NotImplementedError("Only the rows of a matrix can be reduced.")
        formula = f"{function}({X.range()})" if X.formulas.size else of_nothing
        return Cells(np.full((1, 1) if keepdims else 1, formula, dtype=object), X.working).placed()

    return reduce_rows


def _joining(join: Callable[..., NDArray[np.object_]]) -> Callable[..., Cells]:
    return lambda arrays, axis: Cells(join([each.formulas for each in arrays], axis), arrays[0].working)


def asarray(values: Any) -> Any:
    return values if isinstance(values, Cells) else np.asarray(values)


def astype(X: Cells, dtype: type) -> Cells:
    return X * 1


def take(X: Cells, indices: NDArray[np.intp], axis: int) -> Cells:
    return Cells(X.formulas.take(indices, axis), X.working)


def vecdot(A: Cells, B: Cells) -> Cells:
    return _reduction("SUMSQ", of_nothing="0")(A) if A is B else sum(A * B)


def zeros_like(X: Cells, dtype: type = float) -> Cells:
    return Cells(np.full(X.formulas.shape, "0", dtype=object), X.working)


def ones_like(X: Cells) -> Cells:
    return Cells(np.full(X.formulas.shape, "1", dtype=object), X.working)


concat = _joining(np.concatenate)
stack = _joining(np.stack)

sum = _reduction("SUM", of_nothing="0")
mean = _reduction("AVERAGE")
std = _reduction("STDEVP")
max = _reduction("MAX")
min = _reduction("MIN")
all = _reduction("AND", of_nothing="TRUE")
any = _reduction("OR", of_nothing="FALSE")

abs = _operator("ABS({0})")
clip = _operator("MIN(MAX({0},{1}),{2})")
exp = _operator("EXP({0})")
isfinite = _operator("ISNUMBER({0})")
log = _operator("LN({0})")
log10 = _operator("LOG10({0})")
maximum = _operator("MAX({0},{1})")
minimum = _operator("MIN({0},{1})")
sign = _operator("SIGN({0})")
sqrt = _operator("SQRT({0})")
square = _operator("({0}^2)")
where = _operator("IF({0},{1},{2})")
