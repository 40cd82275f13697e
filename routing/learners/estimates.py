"""What the observations say about each edge's expected cost.

Each edge gets one pseudo-observation at its floor, so that a few unlucky samples cannot rule it
out and an edge that was never tried looks as cheap as it could be.
"""

import math
from statistics import NormalDist

import numpy as np

from routing.compiled import Floats, Ints, kernel
from routing.learners.protocol import Task

# The columns of the table of estimates, which has one row per edge.
ESTIMATE_COLUMNS = ("count", "mean", "squares", "maximum", "floor")
COUNT, MEAN, SQUARES, MAXIMUM, FLOOR = range(5)
KNOWN = 2.0**60  # The count of a fixed cost: so many samples that nothing is in doubt.


def new_estimates(task: Task) -> Floats:
    """Return the table before any trip. A fixed cost is its own floor."""
    fixed = ~np.isnan(task.fixed)
    table = np.zeros((len(fixed), 5))
    table[:, COUNT] = fixed * KNOWN
    table[:, [MEAN, MAXIMUM, FLOOR]] = np.where(fixed, task.fixed, task.topology.floor)[:, None]
    return table


@kernel
def record(table: Floats, edges: Ints, costs: Floats) -> None:
    """Add observations by Welford's method, skipping NaN."""
    for hop in range(len(edges)):
        edge, cost = edges[hop], costs[hop]
        if not math.isnan(cost):
            if table[edge, COUNT] == 0:
                table[edge, MEAN] = table[edge, MAXIMUM] = cost
            table[edge, COUNT] += 1
            deviation = cost - table[edge, MEAN]
            table[edge, MEAN] += deviation / table[edge, COUNT]
            table[edge, SQUARES] += deviation * (cost - table[edge, MEAN])
            table[edge, MAXIMUM] = max(table[edge, MAXIMUM], cost)
            table[edge, FLOOR] = min(table[edge, FLOOR], cost)  # Real costs can prove it wrong.


@kernel
def excess(table: Floats, edge: int) -> float:
    """Return the mean cost above the floor, pseudo-observation included."""
    count = table[edge, COUNT]
    return max(0.0, table[edge, MEAN] - table[edge, FLOOR]) * (count / (count + 1))


@kernel
def variance_of_mean(table: Floats, edge: int) -> float:
    """Return the squared standard error of `excess`."""
    count = table[edge, COUNT]
    squares = table[edge, SQUARES] + excess(table, edge) * (table[edge, MEAN] - table[edge, FLOOR])
    return squares / (count * (count + 1)) if count > 0 else 0.0


@kernel
def unseen_delay(table: Floats, edge: int) -> float:
    """Return how far the mean would rise if the edge's worst cost so far came once more."""
    return (table[edge, MAXIMUM] - table[edge, MEAN]) / (table[edge, COUNT] + 1)


@kernel
def mean_costs(table: Floats, weights: Floats) -> None:
    """Write the sample means, with untried edges so dear that a route avoids them if it can.

    An edge that was forgotten after a change has a provisional mean, and is not untried.
    """
    dear = 0.0
    for edge in range(len(table)):
        dear += table[edge, MEAN]
    dear = 2 * dear if dear > 0 else 1.0
    for edge in range(len(table)):
        untried = table[edge, COUNT] == 0 and table[edge, MEAN] == table[edge, FLOOR]
        weights[edge] = table[edge, MEAN] + untried * dear


@kernel
def summarise(table: Floats, route: Ints) -> tuple[float, float, float, float, float, float]:
    """Return a route's least count, mean, floor, two standard errors and largest unseen delay.

    The first standard error is for independent edges; the second holds under any correlation.
    """
    least, mean, floor, variance, error, delay = KNOWN, 0.0, 0.0, 0.0, 0.0, 0.0
    for edge in route:
        least = min(least, table[edge, COUNT])
        mean += table[edge, MEAN]
        floor += table[edge, FLOOR]
        variance += variance_of_mean(table, edge)
        error += math.sqrt(variance_of_mean(table, edge))
        delay = max(delay, unseen_delay(table, edge))
    return least, mean, floor, math.sqrt(variance), error, delay


def estimate(
    table: Floats, route: Ints, confidence: float, correlated: bool
) -> tuple[float | None, tuple[float, float]]:
    """Return a route's estimated cost, if all its edges were tried, and an interval for it."""
    least, mean, floor, independent_error, correlated_error, delay = summarise(table, route)
    if least < 2:
        return mean if least else None, (floor, math.inf)
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    margin = z * (correlated_error if correlated else independent_error)
    # A few rare delays skew the mean. This widens the top as a Poisson count's interval does.
    return mean, (max(floor, mean - margin), mean + margin + (1 + z * z / 2) * delay)
