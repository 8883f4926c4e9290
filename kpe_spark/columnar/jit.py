"""How functions are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numba.extending

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    try:
        return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
    except RuntimeError:
        # Neither the install folder nor the home folder is writable, as in many containers.
        return cast(Function, numba.njit(error_model="numpy")(function))


def step(function: Function) -> Function:
    """Compile a function that only kernels call. It may neither make nor return an array.

    Without numba's reference counts, passing tuples of arrays costs nothing.
    """
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, **options)(function))


def intrinsic(define: Callable[..., Any]) -> Callable[..., Any]:
    """Make an operation for kernels from a function that gives its signature and its LLVM code."""
    return numba.extending.intrinsic(prefer_literal=True)(define)
