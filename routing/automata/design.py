"""Choose an EM scheme's parameters from the exact theory, where the paper used trial and error."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from routing.automata.environments import Stationary, as_stationary
from routing.automata.ergodic import limiting_covariance, limiting_mean, transition_matrix
from routing.automata.schemes import LinearEM
from routing.errors import InputError, check_fraction

_PROBE_SPREAD = 0.5


def least_variance_scheme(
    environment: Stationary | Iterable[float], convergence_rate: float
) -> LinearEM:
    """Return the linear EM scheme of this convergence rate whose best action varies least.

    The scheme treats all actions alike, so the order of the penalty probabilities is immaterial.
    The rate fixes its `spread`, and the variance then its `kept`.
    """
    stationary = as_stationary(environment)
    spread = _spread_for(stationary, check_fraction("convergence_rate", convergence_rate))
    best = np.argmin(stationary.penalties)

    def variance(kept: float) -> float:
        return limiting_covariance(LinearEM(kept, spread), stationary)[best, best]

    return LinearEM(_minimise(variance, 0.0, 1 - spread), spread)


def _spread_for(environment: Stationary, rate: float) -> float:
    """Return the least spread that gives the rate. Each eigenvalue is 1 - spread * its slope."""
    probe = LinearEM(0.0, _PROBE_SPREAD)
    limiting_mean(probe, environment)  # Raises if there is no one limit to converge to.
    eigenvalues = np.linalg.eigvals(transition_matrix(probe, environment)).real
    slopes = np.sort(1 - eigenvalues)[1:] / _PROBE_SPREAD
    gentlest, steepest = float(slopes[0]), float(slopes[-1])
    # Beyond this spread, the steepest eigenvalue overshoots by more than the gentlest gains.
    widest = min(1.0, 2 / (gentlest + steepest))
    fastest = 1 - widest * gentlest
    if rate <= fastest:
        raise InputError(
            f"no EM scheme with equal constants converges at {rate:g} here: "
            f"ask for a rate above {math.ceil(fastest * 1e6) / 1e6:g}"
        )
    return (1 - rate) / gentlest


def _minimise(function: Callable[[float], float], low: float, high: float) -> float:
    """Search ever finer grids. They hold both ends, and ties go to the upper one."""
    for _ in range(8):
        grid = np.linspace(high, low, 21).tolist()
        least = int(np.argmin([function(point) for point in grid]))
        high, low = grid[max(least - 1, 0)], grid[min(least + 1, len(grid) - 1)]
    return grid[least]
