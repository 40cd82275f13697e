"""The mildly optimistic cost of each edge that a live router plans on.

An edge's excess is its cost above its floor. The constants were tuned on grids of 25 to 400 nodes,
steady and changing. None is delicate.
"""

import math

from routing.compiled import Floats, kernel
from routing.learners.changes import CHANGED_AT, FALL, FORMER_MEAN, LATEST, TRIED_AT, UNANSWERED
from routing.learners.estimates import COUNT, FLOOR, MAXIMUM, MEAN, SQUARES

MARGIN = 0.6  # Standard errors below the mean.
FEW_SAMPLES = 12
SUSPICIOUS = 3  # An excess this many times the usual may be an incident.
EASING = 20  # How much likelier a dear edge is to become usual than to reach its floor.


@kernel
def hopeful_costs(table: Floats, watch: Floats, now: float, alarms: float, hopes: Floats) -> None:
    """Write each edge's floor plus the excess to hope for. Time is counted in trips."""
    tried, mean = _mean_excess(table, math.inf)
    usual = _mean_excess(table, 1.5 * mean)[1]  # Without the edges that met an incident.
    # The chance per trip that a given edge gets better: lower the longer all has been quiet.
    quiet = now / (1 + alarms)
    hazard = 0.03 * (1 + alarms / 15) / ((now + 150) * (1 + quiet / 500) * math.sqrt(max(1, tried)))
    for edge in range(len(table)):
        if table[edge, COUNT] == 0:
            # Untried edges are at their floors, but trips that never report must not hold us.
            silence = watch[edge, UNANSWERED]
            hope = max(table[edge, FLOOR], 2 * mean, 1e-100) * silence / (silence + 4)
        else:
            fresh = _fresh_hope(table, watch, edge, usual)
            hope = _faded(table, watch, edge, fresh, usual, now, hazard)
        hopes[edge] = table[edge, FLOOR] + hope


@kernel
def _mean_excess(table: Floats, limit: float) -> tuple[int, float]:
    """Return how many tried edges have a mean excess within the limit, and the mean of those."""
    count, total = 0, 0.0
    for edge in range(len(table)):
        excess = table[edge, MEAN] - table[edge, FLOOR]
        if table[edge, COUNT] > 0 and excess <= limit:
            count += 1
            total += excess
    return count, total / max(1, count)


@kernel
def _fresh_hope(table: Floats, watch: Floats, edge: int, usual: float) -> float:
    """Return a little less than the mean excess, or the latest one if that is good news."""
    count, floor = table[edge, COUNT], table[edge, FLOOR]
    mean, worst = table[edge, MEAN] - floor, table[edge, MAXIMUM] - floor
    hope = mean - MARGIN * math.sqrt(table[edge, SQUARES]) / count
    if count > 1 or not watch[edge, CHANGED_AT]:  # One incident must not drive us away.
        rest = mean - (worst - mean) / (count - 1) if count > 1 else usual
        if count > FEW_SAMPLES or worst > SUSPICIOUS * max(rest, usual):
            hope = min(hope, rest)
    if count <= FEW_SAMPLES or watch[edge, FALL] > 1:
        hope = min(hope, watch[edge, LATEST] - floor)
    return max(0.0, hope)


@kernel
def _faded(
    table: Floats, watch: Floats, edge: int, hope: float, usual: float, now: float, hazard: float
) -> float:
    """Lower the hope of an edge that has waited, so that it is rechecked when that would pay.

    After a wait w, an improvement has gone unused for hazard * w**2 / 2 trips, on average. Dividing
    by one plus that makes a route win just when the likely loss has reached the price of a look.
    """
    unused = (now - watch[edge, TRIED_AT]) ** 2 / 2
    if watch[edge, CHANGED_AT]:  # What got worse often recovers.
        former = max(0.0, watch[edge, FORMER_MEAN] - table[edge, FLOOR])
        hope = _towards(former, hope, unused / (3 * (now - watch[edge, CHANGED_AT] + 100)))
    hope = _towards(usual, hope, EASING * hazard * unused)
    return _towards(0.0, hope, hazard * unused)


@kernel
def _towards(better: float, hope: float, unused: float) -> float:
    return min(hope, better + (hope - better) / (1 + unused))
