"""How functions are compiled, and the array types that they take."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "forceinline": True,
}


def kernel(function: Function) -> Function:
    """Compile a loop over arrays on first use, and keep the machine code on disk.

    Python allocates and kernels only fill in. That lets numba drop its reference counting, which
    otherwise costs an atomic operation per array per call. So a kernel may slice arrays, but may
    not create one, return one or assign one to a slice.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        with suppress(RuntimeError):  # No folder is writable: compile in each process.
            compiled.enable_caching()
    return cast(Function, compiled)
