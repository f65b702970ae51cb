"""Compile functions with Numba, once per machine."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-adds only: sums keep their order, so results don't depend on vector width.
_OPTIONS = {"fastmath": {"contract", "nsz"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may call compiled code of its own subpackage only."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder() / _digest(Path(function.__code__.co_filename).parent))
    with suppress(RuntimeError):  # no writable folder: compile in every process instead
        compiled._cache = _QuickCache(function)
    numba.config.CACHE_DIR = users_folder
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call. It can't allocate, and so counts no references."""
    return cast(
        Function, numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    )


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view, so that arrays from memory and from a mapped file share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def cache_folder() -> Path:
    """Where compiled kernels are kept."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("framesift")) / "kernels"


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's own loads the whole compiler, and SciPy, before it looks. Compiled code needs neither."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@cache
def _digest(subpackage: Path) -> str:
    """Numba notices a change in a kernel's own file only, so its callees' files name the cache."""
    files = sorted([*subpackage.glob("*.py"), *Path(__file__).parent.glob("*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("framesift."):
            self.announced = True
            logging.getLogger("framesift").warning("Compiling kernels for this CPU, once per machine...")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
