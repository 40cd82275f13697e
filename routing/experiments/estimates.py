"""What the reproductions share: a mean over trials with its standard error, and their seeds."""

import math

import numpy as np
from numpy.typing import ArrayLike


def mean_and_error(samples: ArrayLike) -> tuple[float, float]:
    """Return the mean of independent samples and its standard error; NaN if there are too few."""
    values = np.asarray(samples, float)
    mean = float(values.mean()) if len(values) else math.nan
    error = float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return mean, error


def row_seed(seed: int, row: int) -> int:
    """Return a seed for one row of a result, so that the rows' errors are independent."""
    return int(np.random.SeedSequence(seed, spawn_key=(row,)).generate_state(1, np.uint64)[0])


def percent(share: float) -> str:
    """Write a share as a percentage with three significant digits."""
    return f"{significant(100 * share)}%" if math.isfinite(share) else "infinite"


def significant(number: float) -> str:
    """Write a number with three significant digits, or whole if it has more before the point."""
    return f"{number:,.0f}" if 100 <= abs(number) < 1e12 else f"{number:.3g}"
