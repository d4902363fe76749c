"""The decorator for functions that Numba compiles."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock.

    The cache notices a change in the function's own file only; `make` clears it when any file
    with a kernel changes.
    """
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
