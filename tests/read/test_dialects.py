"""Tables written in random dialects come back exactly."""

import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

IDS = ["001", "NA", "1E5", "Probe ä", "a,b", "x;y", 'say "hi"', "1.10", "Lot 3 rep 2", "#7", "TRUE", "-5"]
HEADERS = ["{}", "X{}", "{}nm", "NIR.{} nm", "{} cm-1", "nm_{}"]


def render(rng, rows, separator):
    if separator == " ":
        quoted = [[f'"{c.replace(chr(34), 2 * chr(34))}"' if " " in c else c for c in row] for row in rows]
        return ["".join(f" {cell:>14}" for cell in row) for row in quoted]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    padding = " " if rng.random() < 0.3 else ""
    tail = [""] if rng.random() < 0.2 else []
    lines = []
    for row in rows:
        line = io.StringIO()
        writer = csv.writer(line, delimiter=separator, quoting=int(quoting), lineterminator="")
        writer.writerow([cell + padding for cell in row] + tail)
        lines.append(line.getvalue())
    return lines


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize("seed", range(150))
def test_random_dialect(read, seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    n = rng.integers(3, 13)
    p = rng.integers(3, 30)
    separator = pick(",", ";", "\t", "|", " ")
    mark = pick(".", ",")
    form = pick("{!r}", "{:.5f}", "{:.8e}", "{:.17g}")
    cells = [
        [form.format(x) for x in row] for row in (rng.normal(size=(n, p + 1)) * pick(1e-3, 1, 50)).tolist()
    ]
    values = np.array([[float(cell) for cell in row] for row in cells])
    axis = (pick(400, 1100, 4000) + pick(2, 0.5, -1.25) * np.arange(p)).tolist()
    spelling = pick(*HEADERS)
    ids = [str(i) for i in rng.permutation(IDS)[:n]]
    rows = [
        [
            pick("Sample", "sample ID"),
            pick("fat", "FAT"),
            *(spelling.format(f"{x:g}".replace(".", mark)) for x in axis),
        ]
    ]
    rows += [
        [sample, *(cell.replace(".", mark) for cell in row)] for sample, row in zip(ids, cells, strict=True)
    ]
    layout = pick("samples-in-rows", "samples-in-rows", "samples-in-columns")
    if layout == "samples-in-columns":
        rows = list(zip(*rows, strict=True))
    elif pick(True, False):
        rows = [[row[0], *row[2:], row[1]] for row in rows]
    lines = render(rng, rows, separator)
    lines.insert(rng.integers(1, len(lines) + 1), pick("", "  ", separator * 3))
    lines = [*pick([], [], ["Spectra", ""], ["Export"]), *lines]
    end = pick("\n", "\r\n", "\r")
    content = (end.join(lines) + pick("", end)).encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))

    dataset = read(content, layout=layout)
    assert dataset.samples == tuple(ids)
    assert dataset.predictors.axis == tuple(axis)
    assert_array_equal(dataset.X, values[:, 1:])
    assert_array_equal(dataset.references["fat"], values[:, 0])


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize("seed", range(60))
def test_random_headerless_matrix(read, write, seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(5, 20)
    p = rng.integers(1, 40)
    shapes = [rng.normal(size=(n, p)), rng.random((n, p)).cumsum(axis=1), 900 + 50 * rng.random((n, p))]
    X = shapes[seed % 3]
    y = rng.normal(size=n)
    paths = write("", "X.txt"), write("", "y.txt")
    np.savetxt(paths[0], X, delimiter=str(rng.choice([" ", ",", "\t", ";"])))
    np.savetxt(paths[1], y)
    dataset = read(paths[0], references={"path": paths[1]})
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.references["fat"], y)


@pytest.mark.usefixtures("_either_parser")
def test_numbers_are_correctly_rounded(read):
    rng = np.random.default_rng(0)
    digits = ["".join(map(str, rng.integers(10, size=rng.integers(1, 30)))) for _ in range(3000)]
    cells = np.array([f"0.{d}e{rng.integers(-300, 300)}" for d in digits]).reshape(-1, 3)
    dataset = read("fat,1,2,3\n" + "\n".join("1," + ",".join(row) for row in cells))
    assert dataset.X.ravel().tolist() == [float(cell) for cell in cells.ravel()]


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize(
    "cell", ["", "NA", "inf", "nan", "1_0", "True", "0x10", "1 2", "1e", "--1", "10²", "1e999"]
)
@pytest.mark.parametrize("row", ["{},2,3", "1,{},3", "1,2,{}"])
def test_both_parsers_refuse_the_same_cells(read, cell, row):
    with pytest.raises(ValueError, match=r"row 3 \(sample B\), column 9\d0"):
        read(f"id,fat,900,910,920\nA,1,.1,.2,.3\nB,2,{row.format(cell)}\n")


@pytest.mark.usefixtures("_either_parser")
def test_a_short_row_and_a_long_one_do_not_cancel(read):
    rows = ["A,.1,.2,.3,1", "B,.1,.2,2", "C,.1,.2,.3,.4,3", "D,.1,.2,.3,4", "E,.1,.2,.3,5"]
    with pytest.raises(ValueError, match=r"row 3 \(sample B\): the table has 5 columns"):
        read("\n".join(["id,900,910,920,fat", *rows]))
