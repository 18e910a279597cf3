import numpy as np
import pytest

from calfold.base.errors import InputError
from calfold.read.cells.interpolation import find_interpolation
from calfold.read.cells.keys import OPTIONS

AXIS = np.arange(900.0, 1000, 2)


def onto(found, wanted, asked=False):
    return find_interpolation(found, wanted, asked, "new.csv", OPTIONS)


@pytest.mark.parametrize("seed", range(20))
def test_a_slight_shift_agrees_with_numpy_in_any_order(seed):
    random = np.random.default_rng(seed)
    found = AXIS + random.uniform(-0.9, 0.9)
    X = random.normal(size=(3, len(found)))
    order = random.permutation(len(found))
    wanted = random.permutation(AXIS)
    expected = [np.interp(wanted, found, row) for row in X]
    np.testing.assert_allclose(onto(found[order], wanted)(X[:, order]), expected, atol=1e-12)


@pytest.mark.parametrize(
    "found", [np.arange(890.0, 1010, step) for step in (0.7, 1.4, 4)] + [np.arange(899.0, 1001, 2)]
)
def test_another_axis_is_interpolated_only_when_asked(found):
    with pytest.raises(InputError, match="--interpolate"):
        onto(found, AXIS)
    np.testing.assert_allclose(onto(found, AXIS, asked=True)(3 * found), 3 * AXIS)


@pytest.mark.parametrize("found", [AXIS[1:], AXIS[:-1], AXIS + 1.2, np.delete(AXIS, range(20, 30))])
def test_nothing_is_made_up_beyond_the_ends_or_across_a_gap(found):
    with pytest.raises(InputError, match="nothing is extrapolated"):
        onto(found, AXIS, asked=True)


def test_a_model_may_use_parts_of_the_axis():
    wanted = np.r_[AXIS[3:10], AXIS[30:40]]
    interpolation = onto(AXIS + 0.5, wanted)
    np.testing.assert_allclose(interpolation(AXIS + 0.5), wanted)
    assert "25% of a step" in interpolation.note("new.csv")
