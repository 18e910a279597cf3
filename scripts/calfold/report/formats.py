"""A table as Markdown, LaTeX or aligned text. Whatever a cell holds stays text."""

import re
import textwrap
import unicodedata
from collections.abc import Callable

from calfold.base.wording import printable
from calfold.report.parts import PageTable

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau
upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*-,'`"},  # no option to \\, and no ligature
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "–": "--",
    "\N{NO-BREAK SPACE}": "~",
    "−": "$-$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "≈": r"$\approx$",
    "√": r"$\surd$",
    "∆": r"$\Delta$",
    "⋅": r"$\cdot$",
    "′": "$'$",
    **{letter: f"$\\{name}$" for letter, name in zip(_GREEK, _GREEK_NAMES.split(), strict=True)},
}
_LATEX_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}  # by Unicode's name for the form
# Any character but a plain one; and of - , and ', each that would form a ligature with the next.
_LATEX_SPECIAL = re.compile(r"([-,'`])(?=\1)|`|[^-,'A-Za-z0-9 ]")
_TERMINAL_WIDTH = 100


def markdown_text(text: str) -> str:
    """Escape text for Markdown."""
    text = re.sub(r"[\\`*_\[\]<>|$&~^@#]", r"\\\g<0>", printable(text).strip())
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", text)  # or else it would open a list


def latex_text(text: str) -> str:
    """Escape text for pdfLaTeX.

    Scripts other than Latin and Greek are left as they are, for XeLaTeX or LuaLaTeX.
    """
    return _LATEX_SPECIAL.sub(_latex_character, unicodedata.normalize("NFC", printable(text)))


def _latex_character(match: re.Match[str]) -> str:
    character = match[0]
    form = unicodedata.decomposition(character).partition(" ")[0]
    if form in _LATEX_SCRIPTS:
        plain = unicodedata.normalize("NFKC", character)  # 2 for ²
        return _command(_LATEX_SCRIPTS[form], latex_text(plain))
    return _LATEX.get(character, character)


def _command(name: str, argument: str) -> str:
    return "\\" + name + "{" + argument + "}"


def markdown(table: PageTable) -> str:
    """Return a table in Markdown, with its caption and notes."""
    header, *rows = _escaped(table, markdown_text)
    if table.best is not None:
        rows[table.best][0] = f"**{rows[table.best][0]}**"
    alignments = _alignments(table, left=":--", right="--:")
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, alignments, *rows])
    paragraphs = [f"{markdown_text(table.caption)}.", grid, *map(markdown_text, table.notes)]
    return "\n\n".join(paragraphs) + "\n"


def latex(table: PageTable) -> str:
    """Return a table in LaTeX, with its caption and notes. It needs the package booktabs."""
    header, *rows = _escaped(table, latex_text)
    if table.best is not None:
        rows[table.best][0] = _command("textbf", rows[table.best][0])
    alignments = "".join(_alignments(table, left="l", right="r"))
    lines = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        r"\caption{" + latex_text(table.caption) + r".}\smallskip",
        r"\begin{tabular}{@{}" + alignments + "@{}}",
        r"\toprule",
        _latex_row(header),
        r"\midrule",
        *map(_latex_row, rows),
        r"\bottomrule",
        r"\end{tabular}\par\smallskip",
        r"\parbox{\linewidth}{\footnotesize " + latex_text(" ".join(table.notes)) + "}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def aligned(table: PageTable) -> list[str]:
    """Return a table's header and rows as lines for a terminal."""
    rows = _escaped(table, printable)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    alignments = _alignments(table, left="<", right=">")
    lines = []
    for row in rows:
        cells = [f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return lines


def wrapped(text: str, lead: str = "") -> list[str]:
    """Break a paragraph into lines for a terminal. `lead` opens the first, and the rest line up after it."""
    indent = " " * len(lead)
    return textwrap.wrap(printable(text), _TERMINAL_WIDTH, initial_indent=lead, subsequent_indent=indent)


def _escaped(table: PageTable, escape: Callable[[str], str]) -> list[list[str]]:
    """Return the header and then the rows, with each cell escaped."""
    return [list(map(escape, row)) for row in [table.header, *table.rows]]


def _alignments(table: PageTable, left: str, right: str) -> list[str]:
    """Return `left` for each column of text, and `right` for each of numbers."""
    return [left if column < table.text_columns else right for column in range(len(table.header))]
