"""`calfold.adapt`: a new model for a second instrument or a new season."""

from collections.abc import Sequence
from typing import Any

from calfold.api.messages import naming_arguments, read_options
from calfold.service.adapt.adapt import adapt_model
from calfold.service.model import ModelOrPath, StoredModel, open_model


@naming_arguments
def adapt(
    model: ModelOrPath,
    new: Any,
    standards: Any = None,
    *,
    reference: Any = None,
    response: str | None = None,
    missing: Sequence[str] = (),
    **options: Any,
) -> StoredModel:
    """Correct a model from `new` samples with references, or from the same `standards` on its own instrument.

    Each is a path, a DataFrame or an array. `reference` is a column's name, or the values. The result's
    `about["adaptation"]` says what was chosen, and how well it did.
    """
    parent = open_model(model, response)
    return adapt_model(parent, new, standards, reference, missing, read_options(options))
