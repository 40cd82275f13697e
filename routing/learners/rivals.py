"""The pool of routes that might still beat the leader, and what sampling each edge is worth."""

import math
from typing import NamedTuple

import numpy as np

from routing.compiled import Floats, Ints, kernel
from routing.learners.estimates import COUNT, FLOOR, excess, unseen_delay, variance_of_mean
from routing.learners.protocol import Task
from routing.learners.routes import Routes, append, fingerprint, new_routes

POOL_SIZE = 128


class Pool(NamedTuple):
    """The rivals, and the working space to weigh them."""

    rivals: Routes
    fingerprints: Ints
    side: Floats  # Per edge: 1 if only the rival in hand has it, -1 if only the leader, else 0.
    worth: Floats  # Per edge: the share of the rivals' doubt that one more sample would remove.
    tolerance: float
    confidence: float


def new_pool(task: Task) -> Pool:
    """Return an empty pool."""
    nodes, edges = len(task.topology.nodes), len(task.usable)
    return Pool(
        new_routes(POOL_SIZE, nodes),
        np.zeros(POOL_SIZE, np.int64),
        np.zeros(edges),
        np.zeros(edges),
        float(task.settings.tolerance),
        float(task.settings.confidence),
    )


@kernel
def weigh_rivals(pool: Pool, table: Floats, leader: Ints, newcomers_from: int) -> int:
    """Drop repeated and beaten rivals, set each edge's worth, and return how many are left.

    A newcomer has just won in a plausible network, so it stays for one round however it looks.
    """
    for edge in range(len(pool.worth)):
        pool.worth[edge] = 0.0
    _shift_side(pool, leader, -1.0)
    rivals, count, start = pool.rivals, pool.rivals.size[0], 0
    rivals.size[0] = 0
    for index in range(count):
        end = rivals.starts[index + 1]
        rival, start = rivals.edges[start:end], end
        if _is_repeat(pool, rival):
            continue
        _shift_side(pool, rival, 1.0)
        variance, beaten = _contest(pool, table, leader, rival)
        stays = index >= newcomers_from or not beaten
        if stays:
            _add_worth(pool, table, leader, rival, variance)
        _shift_side(pool, rival, -1.0)
        if stays:
            append(rivals, rival)
    _shift_side(pool, leader, 1.0)
    return rivals.size[0]


@kernel
def _contest(pool: Pool, table: Floats, leader: Ints, rival: Ints) -> tuple[float, bool]:
    """Return the variance of the rival's gap to the leader, and whether the rival is beaten."""
    gap, slack, variance, trip_variance = 0.0, 0.0, 0.0, 0.0
    for route in (leader, rival):
        for edge in route:
            side = pool.side[edge]
            cost = table[edge, FLOOR] + excess(table, edge)
            if side >= 0:  # Shared edges come by twice.
                slack += pool.tolerance * cost * (1 + side) / 2
            if side != 0:
                gap += side * cost
                doubt = _doubt(pool, table, edge)
                variance += doubt
                trip_variance += doubt * table[edge, COUNT]
    needed = _squared_margin(trip_variance, slack, pool.confidence) * variance
    return variance, gap + slack >= math.sqrt(needed)


@kernel
def _squared_margin(trip_variance: float, slack: float, confidence: float) -> float:
    """Return the square of the number of standard errors by which a rival must trail.

    A rival that is truly better has a fresh chance to look beaten each time that its samples grow
    e-fold, from a few hundred until the tolerance alone would end the contest. The more of those
    chances, the wider the margin. The constants are fitted to runners-up just past the tolerance.
    """
    samples_to_end = 9 * trip_variance / (2 * slack) ** 2 if slack > 0 else math.inf
    chances = min(14.0, math.log(max(7.0, samples_to_end / 400)))
    return max(1.0, 2 * math.log(chances / (3 * (1 - confidence))))


@kernel
def _add_worth(pool: Pool, table: Floats, leader: Ints, rival: Ints, variance: float) -> None:
    for route in (leader, rival):
        for edge in route:
            if pool.side[edge] != 0:
                count = table[edge, COUNT]
                if count == 0:
                    pool.worth[edge] += 1.0
                elif variance > 0:
                    pool.worth[edge] += _doubt(pool, table, edge) / (variance * (count + 1))


@kernel
def _doubt(pool: Pool, table: Floats, edge: int) -> float:
    """Return the variance of an edge's plausible cost. Only the leader's bear unseen delays."""
    return variance_of_mean(table, edge) + (pool.side[edge] < 0) * unseen_delay(table, edge) ** 2


@kernel
def _shift_side(pool: Pool, route: Ints, step: float) -> None:
    for edge in route:
        pool.side[edge] += step


@kernel
def _is_repeat(pool: Pool, rival: Ints) -> bool:
    kept = pool.rivals.size[0]
    pool.fingerprints[kept] = fingerprint(rival)
    repeated = False
    for other in range(kept):
        repeated |= pool.fingerprints[other] == pool.fingerprints[kept]
    return repeated
