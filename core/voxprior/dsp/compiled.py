"""Compiles kernels with numba."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.extending import register_jitable


def kernel(function: Callable[..., Any], *, fastmath: bool = True) -> Any:
    compile = partial(numba.njit, function, fastmath=fastmath, error_model="numpy")
    try:
        return compile(cache=True)
    except RuntimeError:  # neither the install nor the home directory can be written
        return compile()


exact_kernel = partial(kernel, fastmath=False)

# Stays plain Python, for whole arrays and for tensors. A kernel that calls it compiles a copy.
shared = register_jitable(fastmath=True, error_model="numpy")
