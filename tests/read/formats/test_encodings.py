"""Tables that are nearly all digits, with a few words in some encoding."""

import numpy as np
import pytest

DIGITS = np.random.default_rng(0).random((30, 101)).round(5)


def table(ids):
    lines = [",".join(["sample", "fat", *map(str, range(900, 1000))])]
    lines += [",".join([sample, *map(str, row)]) for sample, row in zip(ids, DIGITS, strict=True)]
    return "\r\n".join(lines)


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1251", "Образец"),
        ("koi8-r", "Пшеница"),
        ("cp866", "Проба"),
        ("gbk", "样品"),
        ("big5", "樣品"),
        ("shift_jis", "サンプル"),
        ("cp1253", "Δείγμα"),
        *(("cp1252", word) for word in ("Blé", "Müller", "Größe", "Maïs", "Pâte", "20 °C", "Å")),
        *(("cp1252", word) for word in ("µg/g", "10µM", "1.25 µm", "Solução", "Größe µg")),
        *((encoding, "样品 é") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
    ],
)
@pytest.mark.parametrize("first", [0, 29])
def test_ids_keep_their_letters(read, encoding, word, first):
    ids = tuple(f"{word if row >= first else 'S'}-{row}" for row in range(30))
    assert read(table(ids).encode(encoding)).samples == ids


def test_korean_ids(read):
    """A single Korean word can pass for Western accents, so here it is in every ID."""
    ids = tuple(f"시료{row}" for row in range(30))
    assert read(table(ids).encode("cp949")).samples == ids


def test_a_stated_encoding_wins(read):
    content = table(f"Проба{row}" for row in range(30)).encode("cp1251")
    assert read(content, encoding="cp1252").samples[0] == "Ïðîáà0"


def test_cyrillic_ids(read, shared):
    assert read(shared / "cases/cyrillic-ids.csv").samples[:2] == ("Проба192", "Проба193")
