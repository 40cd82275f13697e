"""The mildly optimistic cost of each edge that a live router plans on.

The constants were tuned on grids of 25 to 400 nodes, steady and changing. None is delicate.
"""

import math

from routing.compiled import Floats, kernel
from routing.learners.changes import CHANGED_AT, FALL, FORMER_MEAN, LATEST, TRIED_AT, UNANSWERED
from routing.learners.estimates import COUNT, FLOOR, MAXIMUM, MEAN, SQUARES

MARGIN = 0.6  # Standard errors below the mean.
FEW_SAMPLES = 12


@kernel
def hopeful_costs(table: Floats, watch: Floats, now: float, alarms: float, hopes: Floats) -> None:
    """Write each edge's floor plus the excess to hope for. Time is counted in trips."""
    tried, usual = 0, 0.0
    for edge in range(len(table)):
        if table[edge, COUNT] > 0:
            tried += 1
            usual += table[edge, MEAN] - table[edge, FLOOR]
    usual = usual / tried if usual > 0 else 1e-100
    # The chance per trip that a given edge gets better: lower the longer all has been quiet.
    quiet = now / (1 + alarms)
    hazard = 0.5 * (1 + alarms / 10) / ((now + 300) * (1 + quiet / 1000) * max(1, tried))
    for edge in range(len(table)):
        if table[edge, COUNT] == 0:
            # Untried edges are at their floors, but trips that never report must not hold us.
            silence = watch[edge, UNANSWERED]
            hope = max(table[edge, FLOOR], 2 * usual) * silence / (silence + 4)
        else:
            hope = _faded(table, watch, edge, _fresh_hope(table, watch, edge), now, hazard)
        hopes[edge] = table[edge, FLOOR] + hope


@kernel
def _fresh_hope(table: Floats, watch: Floats, edge: int) -> float:
    """Return a little less than the mean excess, or the latest one if that is good news."""
    count, floor = table[edge, COUNT], table[edge, FLOOR]
    margin = MARGIN * math.sqrt(table[edge, SQUARES]) / count
    if count > FEW_SAMPLES:  # Leave out the worst cost: one incident must not drive us away.
        margin = max(margin, (table[edge, MAXIMUM] - table[edge, MEAN]) / (count - 1))
    hope = (table[edge, MEAN] - floor) * (1 - 0.25 / (count + 1)) - margin
    if count <= FEW_SAMPLES or watch[edge, FALL] > 1:
        hope = min(hope, watch[edge, LATEST] - floor)
    return max(0.0, hope)


@kernel
def _faded(
    table: Floats, watch: Floats, edge: int, hope: float, now: float, hazard: float
) -> float:
    """Lower the hope of an edge that has waited, so that it is rechecked when that would pay.

    After a wait w, an improvement has gone unused for hazard * w**2 / 2 trips, on average. Dividing
    by one plus that makes a route win just when the likely loss has reached the price of a look.
    """
    unused = (now - watch[edge, TRIED_AT]) ** 2 / 2
    former = max(0.0, watch[edge, FORMER_MEAN] - table[edge, FLOOR])
    if watch[edge, CHANGED_AT] and former < hope:  # What got worse often recovers.
        recovery = 0.5 / (now - watch[edge, CHANGED_AT] + 100)
        hope = former + (hope - former) / (1 + recovery * unused)
    return hope / (1 + hazard * unused)
