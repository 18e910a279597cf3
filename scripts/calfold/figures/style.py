"""One restrained style. Series differ in shape and lightness, so colour is never the only cue."""

from typing import Any

from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.font_manager import fontManager

INK = "#1c2430"
GREY = "#6b7480"
PALE = "#c9ced6"
BLUE = "#0b5c9e"
ORANGE = "#d9730d"
SHADES = ListedColormap(colormaps["viridis"].resampled(256)(range(225)))  # without the faint yellow end

WIDTH = 3.5  # inches: one column of a journal, 89 mm
SIZE = 8.0  # of text, in points
SMALL = 7.0

_OPEN = {"marker": "o", "color": BLUE, "markerfacecolor": "none"}
MARKS: dict[str, dict[str, Any]] = {
    "calibration": _OPEN,
    "cv": _OPEN,
    "double-cv": _OPEN,
    "prediction": {"marker": "^", "color": ORANGE},
    "set aside": {"marker": "x", "color": INK},
}
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "zorder": 2.5}  # over a crowd of marks

# Each glyph comes from the first that has it. The last ones supply Chinese, Japanese and Korean.
_FONTS = (
    "Arial",
    "Liberation Sans",
    "DejaVu Sans",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Arial Unicode MS",
    "Droid Sans Fallback",
)


def settings() -> dict[Any, Any]:
    """Return the Matplotlib settings that make the style."""
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": [*(name for name in _FONTS if name in installed), "sans-serif"],
        "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
        "font.size": SIZE,
        "text.parse_math": False,
        "text.hinting": "none",
        "svg.fonttype": "none",
        "pdf.fonttype": 42,  # journals refuse Type 3
        "axes.titley": 1.0,  # spares the search for a place for a title
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "lines.linewidth": 1.1,
        "lines.markersize": 3.6,
        "lines.markeredgewidth": 0.7,
        "legend.fontsize": SMALL,
        "legend.frameon": False,
        "legend.borderpad": 0,
        "legend.borderaxespad": 0,
        "legend.handlelength": 1.8,
        "legend.handletextpad": 0.4,
        "legend.columnspacing": 1.2,
        **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
        **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], GREY),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], SMALL),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"], 2.5),
        **dict.fromkeys(["xtick.major.width", "ytick.major.width"], 0.6),
    }
