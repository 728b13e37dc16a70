"""Compiles kernels with numba."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def kernel(function: Callable[..., Any], *, fastmath: bool = True) -> Any:
    compile = partial(numba.njit, function, fastmath=fastmath, error_model="numpy")
    try:
        return compile(cache=True)
    except RuntimeError:  # neither the install nor the home directory can be written
        return compile()


exact_kernel = partial(kernel, fastmath=False)
