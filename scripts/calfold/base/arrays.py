"""Names for the array types. In a stored model, pydantic reads them from JSON's lists."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class _FromList:
    """Tells pydantic to turn a list into an array of this type."""

    dtype: type

    def __get_pydantic_core_schema__(self, *_: Any) -> Any:
        from pydantic_core import core_schema

        def convert(values: list[Any]) -> NDArray[Any]:
            array: NDArray[Any] = np.array(values, dtype=self.dtype)
            if np.isnan(array).any() and None in np.array(values, dtype=object):
                raise ValueError("null is not a number")
            return array

        return core_schema.no_info_after_validator_function(convert, core_schema.list_schema())


Floats = Annotated[NDArray[np.float64], _FromList(np.float64)]
Ints = Annotated[NDArray[np.intp], _FromList(np.intp)]
Bools = NDArray[np.bool_]
