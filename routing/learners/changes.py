"""Notice that an edge's costs have changed, without mistaking a rare incident for a change.

Each cost is scored against the edge's usual level in units of its usual spread, and the score is
clipped, so an incident counts for little however bad it is. Two running sums (Page's CUSUM) gather
the scores on either side. When one grows too large, the edge starts again from nothing.

Clipping hides a change that lies in the incidents themselves, and the sums miss a slight one. So a
second, slower test compares the plain mean of the last few hundred costs with that of all.
"""

import math

import numpy as np

from routing.compiled import Floats, Ints, kernel
from routing.learners.estimates import COUNT, MAXIMUM, MEAN, SQUARES, record

CLIP, ALLOWANCE = 3.0, 0.5
WARM_UP = 3
RECENT, DRIFT_ERRORS = 200, 4.5  # The recent mean's memory, and how far it may stray.

# The columns of the watch, which has one row per edge. Times are counted in trips.
WATCH_COLUMNS = (
    "level",
    "spread",
    "rise",
    "fall",
    "recent_mean",
    "recent_variance",
    "latest",
    "former_mean",  # The lowest mean that a change has ended.
    "changed_at",  # Zero if it never has.
    "tried_at",
    "unanswered",
)
LEVEL, SPREAD, RISE, FALL, RECENT_MEAN, RECENT_VARIANCE = range(6)
LATEST, FORMER_MEAN, CHANGED_AT, TRIED_AT, UNANSWERED = range(6, 11)


def new_watch(edge_count: int) -> Floats:
    """Return the watch before any trip."""
    return np.zeros((edge_count, len(WATCH_COLUMNS)))


@kernel
def watch_costs(
    watch: Floats, table: Floats, edges: Ints, costs: Floats, now: float, may_forget: bool
) -> int:
    """Record costs, skipping NaN, and forget each edge that has changed; return how many have."""
    changed = 0
    for hop in range(len(edges)):
        edge, cost = edges[hop], costs[hop]
        if math.isnan(cost):
            continue
        score = _score(watch, edge, cost, table[edge, COUNT])
        watch[edge, RISE] = max(0.0, watch[edge, RISE] + score - ALLOWANCE)
        watch[edge, FALL] = max(0.0, watch[edge, FALL] - score - ALLOWANCE)
        watch[edge, LATEST], watch[edge, UNANSWERED] = cost, 0.0
        # The more samples there are to lose, the surer we must be. A gross change is caught on its
        # fifth sample after 30 usual ones, and on its ninth after 20,000.
        alarm = 6 + 1.5 * math.log(table[edge, COUNT] + 1)
        drifted = _has_drifted(watch, table, edge, cost)
        if not may_forget:
            watch[edge, RISE] = watch[edge, FALL] = 0.0
        if may_forget and (drifted or max(watch[edge, RISE], watch[edge, FALL]) > alarm):
            _forget(watch, table, edge, now)
            changed += 1
        else:
            record(table, edges[hop : hop + 1], costs[hop : hop + 1])
    return changed


@kernel
def _score(watch: Floats, edge: int, cost: float, count: float) -> float:
    """Return the clipped score of a cost, and move the level and the spread towards it."""
    deviation, score = cost - watch[edge, LEVEL], 0.0
    if count >= WARM_UP and deviation != 0:
        # A spread from few samples may be too small; one below 1% of the level is of no interest.
        unit = max(watch[edge, SPREAD] * (1 + 3 / count), 0.01 * watch[edge, LEVEL])
        score = max(-CLIP, min(CLIP, deviation / unit)) if unit > 0 else CLIP
        deviation = score * unit if unit > 0 else deviation
    watch[edge, LEVEL] += deviation / (count + 1)
    if count > 0:
        square = watch[edge, SPREAD] ** 2
        surprise = deviation * deviation * count / (count + 1) - square
        watch[edge, SPREAD] = math.sqrt(square + surprise / min(count, 100.0))
    return score


@kernel
def _has_drifted(watch: Floats, table: Floats, edge: int, cost: float) -> bool:
    """Update the recent mean, and say whether it has left the mean of all costs.

    An incident raises the recent variance along with the mean, so one alone never counts.
    """
    count = table[edge, COUNT]
    weight, deviation = 1 / min(count + 1, RECENT), cost - watch[edge, RECENT_MEAN]
    watch[edge, RECENT_MEAN] += weight * deviation
    recent_variance = (1 - weight) * (watch[edge, RECENT_VARIANCE] + weight * deviation**2)
    watch[edge, RECENT_VARIANCE] = recent_variance
    if count < 2 * RECENT:
        return False
    error = math.sqrt(max(recent_variance, table[edge, SQUARES] / count) / (2 * RECENT))
    drift = abs(watch[edge, RECENT_MEAN] - table[edge, MEAN])
    return drift > max(DRIFT_ERRORS * error, 0.001 * table[edge, MEAN])


@kernel
def _forget(watch: Floats, table: Floats, edge: int, now: float) -> None:
    """Drop even the samples that raised the alarm: were it false, they would be unlucky ones."""
    former = watch[edge, FORMER_MEAN] if watch[edge, CHANGED_AT] else math.inf
    watch[edge, FORMER_MEAN] = min(former, table[edge, MEAN], watch[edge, LEVEL])
    watch[edge, CHANGED_AT] = max(1.0, now)
    watch[edge, LEVEL] = watch[edge, SPREAD] = watch[edge, RISE] = watch[edge, FALL] = 0.0
    table[edge, COUNT] = table[edge, SQUARES] = 0.0
    table[edge, MEAN] = table[edge, MAXIMUM] = watch[edge, LATEST]  # Until the next report.
