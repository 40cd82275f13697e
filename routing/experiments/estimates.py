"""What the experiments share: means with errors or intervals, and how to write them."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from routing.compiled import Floats

LEVEL = 0.95


def mean_and_error(samples: ArrayLike) -> tuple[float, float]:
    """Return the mean of independent samples and its standard error; NaN if there are too few."""
    values = np.asarray(samples, float)
    mean = float(values.mean()) if len(values) else math.nan
    error = float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return mean, error


def mean_interval(samples: Floats) -> tuple[float, float, float]:
    """Return the mean of samples that are never negative, and Student's interval for it."""
    if not np.isfinite(samples).all():
        return math.inf, math.nan, math.nan
    mean, error = mean_and_error(samples)
    reach = error * _student(max(1, len(samples) - 1))
    return mean, float(np.maximum(0, mean - reach)), mean + reach


def share_interval(samples: Floats) -> tuple[float, float, float]:
    """Return the mean of samples from 0 to 1, and Wilson's interval, which has width at 0 and 1."""
    share, count = float(samples.mean()), len(samples)
    pull = NormalDist().inv_cdf((1 + LEVEL) / 2) ** 2 / count
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return share, 0.0 if share == 0 else low, 1.0 if share == 1 else high


def percent(share: float, reach: float | None = None) -> str:
    """Write a share as a percentage, in the manner of `significant`."""
    return (
        f"{significant(100 * share, reach and 100 * reach)}%"
        if math.isfinite(share)
        else "infinite"
    )


def significant(number: float, reach: float | None = None) -> str:
    """Write three significant digits or the whole number, and any ± to the same decimal place."""
    decimals = max(0, 2 - math.floor(math.log10(number))) if number else 0
    style = f",.{decimals}f" if decimals < 9 and number < 1e12 else ".2e"
    return f"{number:{style}}" + ("" if reach is None else f" ± {reach:{style}}")


@cache
def _student(freedom: int) -> float:
    """Return the t of the level. With t = sqrt(n) tan(angle), the density is cos(angle)^(n - 1)."""
    angles = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 10_001)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)
    mass = np.append(0, np.cumsum(density))
    return math.sqrt(freedom) * math.tan(np.interp(LEVEL * mass[-1], mass, angles))
