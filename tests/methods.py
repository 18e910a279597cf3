"""One fixed setting of every method, step and selector. The shared invariance tests run over all of them."""

from calfold.methods.table import METHODS
from calfold.preprocessing.table import DECLARED_STEPS

_STEP_PARAMETERS = {
    "savgol": {"window": 7, "derivative": 1},
    "keep": [920, 990],
    "drop": [[920, 930], [960, 970]],
    "ipls": {"intervals": 4, "keep": 2, "components": 3},
}
_METHOD_PARAMETERS = {
    "pls": {"components": 3},
    "pcr": {"components": 3},
    "ridge": {"penalties": 0.1},
    "surface": {"terms": ["900", "940", "980", "900*940", "940^2"]},
    "sklearn": {"estimator": "SVR"},
    "gp": {"kernels": "rbf", "length_scales": 2, "penalties": 0.01},
    "local": {"neighbours": 20, "bandwidths": 1, "components": 4},
}
PLS = {"method": "pls", "components": 3}

MODELS = {name: {"method": name} | _METHOD_PARAMETERS.get(name, {}) for name in METHODS}
MODELS |= {
    f"{name} scaled": model | {"scale": True}
    for name, model in MODELS.items()
    if "scale" in METHODS[name].model_fields
}
MODELS |= {name: PLS | {"preprocessing": [[{name: _STEP_PARAMETERS.get(name)}]]} for name in DECLARED_STEPS}
MODELS |= {
    "gp on intervals": MODELS["gp"] | {"metric": "intervals"},
    "kriging": {"method": "gp", "metric": "ard", "kernels": "matern52"},
    "log": PLS | {"transform": "log"},
    "sqrt": {"method": "ols", "transform": "sqrt"},
    "long chain": PLS
    | {"preprocessing": [["msc", {"drop": [950, 955]}, {"savgol": {"window": 5}}, "emsc", "vip"]]},
    "ols on vip": {"method": "ols", "preprocessing": [["vip"]]},
    "forest": {"method": "sklearn", "estimator": "RandomForestRegressor", "grid": {"n_estimators": 5}},
    "process": {"method": "sklearn", "estimator": "GaussianProcessRegressor", "grid": {"kernel": "rbf"}},
}
