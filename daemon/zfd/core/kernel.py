"""The decorator for functions that Numba compiles, and the cache that keeps the result."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the interpreter's lock."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    usual = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = ",".join(f"{__name__}.{kind}" for kind in _PLACES)
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder can be written to, so each run compiles
        return numba.njit(**options)(function)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual


def cache_folder() -> str | None:
    """Return one of the folders in which compiled code is kept, or None if it cannot be kept."""
    probe: Any = kernel(cache_folder)
    return probe.stats.cache_path


class _Stamped:
    """Numba looks for changes in a kernel's own file only. After an upgrade it would go on running
    the old kernels and constants of other files, so those are made part of the stamp."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._module = function.__module__

    def get_source_stamp(self) -> bytes:
        return _stamp(self._module)


class _InChosenFolder(_Stamped, caching.UserProvidedCacheLocator): ...  # type: ignore[misc]


class _BesideSource(_Stamped, caching.InTreeCacheLocator): ...  # type: ignore[misc]


class _InHome(_Stamped, caching.UserWideCacheLocator): ...  # type: ignore[misc]


_PLACES = "_InChosenFolder", "_BesideSource", "_InHome"


@cache
def _stamp(module: str) -> bytes:
    """Return a digest of a module and of the zfd modules that it draws on, at any remove."""
    names, digest = [module], hashlib.sha256()
    for name in names:
        source = inspect.getsource(sys.modules[name])
        digest.update(source.encode())
        for imported in re.findall(r"^from (zfd\.[\w.]+) import", source, re.MULTILINE):
            if imported in sys.modules and imported not in names:
                names.append(imported)
    return digest.digest()
