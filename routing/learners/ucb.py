"""CombUCB1: each trip takes the best route on lower confidence bounds."""

import math

from routing.compiled import Floats, kernel
from routing.learners.baseline import Baseline
from routing.learners.estimates import COUNT, FLOOR, MAXIMUM, MEAN
from routing.learners.routes import fill


class UCB(Baseline):
    """The bounds need a range for each edge's cost: from its floor to its worst cost so far."""

    def _fill_batch(self, origin: int, size: int) -> None:
        _lower_bounds(self.evidence.table, self.trips, self._weights)
        fill(self._batch, self._cheapest(origin), size)


@kernel
def _lower_bounds(table: Floats, trips: int, bounds: Floats) -> None:
    caution = 1.5 * math.log(trips + 1)
    for edge in range(len(table)):
        floor, count = table[edge, FLOOR], max(1.0, table[edge, COUNT])
        radius = (table[edge, MAXIMUM] - floor) * math.sqrt(caution / count)
        bounds[edge] = max(floor, table[edge, MEAN] - radius)
