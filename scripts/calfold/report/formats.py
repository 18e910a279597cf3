"""A table as Markdown, LaTeX or aligned text. Whatever a cell holds stays text."""

import re
import textwrap
import unicodedata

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


def markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]<>|$&~^@#]", r"\\\g<0>", printable(text).strip())
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", text)  # or else it would open a list


def latex_text(text: str) -> str:
    """For pdfLaTeX. Scripts other than Latin and Greek are left as they are, for XeLaTeX or LuaLaTeX."""

    def escape(match: re.Match[str]) -> str:
        character, form = match[0], unicodedata.decomposition(match[0]).partition(" ")[0]
        if form in ("<super>", "<sub>"):
            return f"\\text{form[1:-1]}script{{{latex_text(unicodedata.normalize('NFKC', character))}}}"
        return _LATEX.get(character, character)

    return re.sub(r"([-,'`])(?=\1)|`|[^-,'A-Za-z0-9 ]", escape, unicodedata.normalize("NFC", printable(text)))


def markdown(table: PageTable) -> str:
    rules = [":--" if column < table.words else "--:" for column in range(len(table.header))]
    lines = [list(map(markdown_text, row)) for row in [table.header, *table.rows]]
    if table.best is not None:
        lines[table.best + 1][0] = f"**{lines[table.best + 1][0]}**"
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [lines[0], rules, *lines[1:]])
    return "\n\n".join([f"{markdown_text(table.caption)}.", grid, *map(markdown_text, table.notes)]) + "\n"


def latex(table: PageTable) -> str:
    lines = [list(map(latex_text, row)) for row in [table.header, *table.rows]]
    if table.best is not None:
        lines[table.best + 1][0] = f"\\textbf{{{lines[table.best + 1][0]}}}"
    header, *rows = (" & ".join(row) + r" \\" for row in lines)
    parts = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        f"\\caption{{{latex_text(table.caption)}.}}\\smallskip",
        f"\\begin{{tabular}}{{@{{}}{'l' * table.words}{'r' * (len(table.header) - table.words)}@{{}}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}\par\smallskip",
        f"\\parbox{{\\linewidth}}{{\\footnotesize {latex_text(' '.join(table.notes))}}}",
        r"\end{table}",
    ]
    return "\n".join(parts) + "\n"


def aligned(table: PageTable) -> list[str]:
    """The header and rows, for a terminal."""
    lines = [list(map(printable, row)) for row in [table.header, *table.rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = "<" * table.words + ">" * (len(widths) - table.words)
    return ["  ".join(map("{:{}{}}".format, row, aligns, widths)).rstrip() for row in lines]


def wrapped(text: str, lead: str = "") -> list[str]:
    """A paragraph, for a terminal."""
    return textwrap.wrap(printable(text), 100, initial_indent=lead, subsequent_indent=" " * len(lead))
