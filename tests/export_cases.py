"""The models that are exported in tests. Every method, step and transform is among them, by its table."""

from calfold.methods.transforms import TRANSFORMS
from methods import MODELS, PLS

SPECTRAL = {name: model for name, model in MODELS.items() if not name.endswith(" scaled")} | {
    "pls scaled": MODELS["pls scaled"],
    "area": PLS | {"preprocessing": [[{"drop": [930, 945]}, {"normalize": {"norm": "area"}}]]},
    "max": PLS | {"preprocessing": [[{"normalize": {"norm": "max"}}]]},
}
TABLES = {
    "categorical surface": {"method": "surface", "degree": 2},
    "categorical ols": {"method": "ols"},
    "categorical kriging": {"method": "gp", "kernels": "rbf"},
}
_OTHERS = [
    "new season",
    "falling axis",
    "headerless",
    "standardised",
    "corrected",
    "mixture",
    "auto on a mixture",
    "constrained surface",
    "constrained kriging",
    "unbounded interval",
]
CASES = list(dict.fromkeys([*SPECTRAL, *TRANSFORMS, *TABLES, *_OTHERS]))

REFUSED = {"baseline": "The step baseline"} | dict.fromkeys(
    ["sklearn", "forest", "process"], "The method sklearn"
)
EXPORTED = [name for name in CASES if name not in REFUSED]
