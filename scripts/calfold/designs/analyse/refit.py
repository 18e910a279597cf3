"""A validated response surface, fitted again on more runs."""

from dataclasses import replace

from calfold.calibration.assessment import Calibration
from calfold.designs.analyse.fit import fit_surface
from calfold.validate.choice import Choice
from calfold.validate.model import Model


def refit_surface(model: Model, choice: Choice, validated: Calibration) -> Calibration:
    """Fit the validated terms, in their coding, to the model's runs. The region grows to hold all these."""
    assert validated.design is not None
    factors = tuple(
        replace(factor, low=float(settings.min()), high=float(settings.max()))
        for factor, settings in zip(validated.design.factors, model.inputs.T, strict=True)
    )
    design = replace(validated.design, factors=factors)
    method = model.method.model_copy(update={"reduce": False})
    fitted = fit_surface(replace(model, design=design, method=method), choice, None).calibration
    return replace(validated, model=fitted.model, preprocessing=fitted.preprocessing, domain=fitted.domain)
