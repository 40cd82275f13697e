"""The one check on every cost, floor and measurement."""

from numbers import Real
from typing import Any

from routing.errors import InputError

LARGEST_COST = 1e100  # Squares of costs, summed over many trips, must stay finite.

_NUMBER: Any = Real


def check_amount(name: str, value: Any) -> float:
    """Return a cost or a parameter as a float, or raise unless it is finite and not negative."""
    if type(value) is not float:
        value = value.item() if hasattr(value, "dtype") and value.ndim == 0 else value  # NumPy's
        if isinstance(value, bool) or not isinstance(value, _NUMBER):
            raise InputError(f"{name} must be a number, not {value!r:.60}")
    if 0 <= value <= LARGEST_COST:
        return float(value)
    if value < 0:
        raise InputError(f"{name} is negative ({value!s:.30})")
    if value > LARGEST_COST:
        raise InputError(f"{name} must be at most {LARGEST_COST:g}")
    raise InputError(f"{name} is NaN, not a number")
