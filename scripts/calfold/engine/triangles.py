"""The BLAS and LAPACK routines for one triangle of a symmetric matrix, which only SciPy offers."""

from contextlib import AbstractContextManager

from scipy.linalg.blas import dsymv, dsyrk
from scipy.linalg.lapack import dormqr, dsytrd
from threadpoolctl import ThreadpoolController

__all__ = ["dormqr", "dsymv", "dsyrk", "dsytrd", "one_thread"]

_POOLS = ThreadpoolController().select(user_api="blas")


def one_thread() -> AbstractContextManager[object]:
    """SciPy's wheels bring a second BLAS. Its threads would fight NumPy's, and take twice as long as one."""
    return _POOLS.limit(limits=1)
