"""The table of methods."""

from typing import TYPE_CHECKING, Annotated, Union, get_args

from pydantic import Field

from calfold.methods import auto, gp, interval_ridge, local, ols, pcr, pls, ridge, scikit_learn, surface
from calfold.methods.method import Method
from calfold.methods.regressor import Regression, Regressor
from calfold.methods.supplied import Supplied

METHODS: dict[str, type[Method]] = {
    get_args(method.model_fields["method"].annotation)[0]: method
    for method in (
        auto.Auto,
        pls.Pls,
        pcr.Pcr,
        ols.Ols,
        ridge.Ridge,
        interval_ridge.IntervalRidge,
        gp.Gp,
        local.Local,
        surface.Surface,
        scikit_learn.ScikitLearn,
    )
}

if TYPE_CHECKING:
    AnyMethod = Method
    AnyRegression = Regression
else:
    AnyMethod = Annotated[Union[*METHODS.values(), Supplied], Field(discriminator="method")]
    _stored = [method.stored for method in METHODS.values() if issubclass(method, Regressor)]
    AnyRegression = Annotated[Union[*_stored], Field(discriminator="kind")]
