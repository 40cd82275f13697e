"""CombUCB1: each trip takes the best route on lower confidence bounds."""

import math

import numpy as np

from routing.compiled import Floats, kernel
from routing.learners.baseline import Baseline
from routing.learners.estimates import COUNT, FLOOR, MAXIMUM, MEAN
from routing.learners.protocol import Task
from routing.learners.routes import fill
from routing.network.paths import new_tree, route_from


class UCB(Baseline):
    """The bounds need a range for each edge's cost: from its floor to its worst cost so far."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._tree = new_tree(task.topology.arcs)
        self._bounds = np.empty(len(task.usable))

    def _fill_batch(self, origin: int, size: int) -> None:
        task = self.task
        _lower_bounds(self.evidence.table, self.trips, self._bounds)
        route = route_from(
            task.topology, task.usable, self._bounds, origin, task.target, self._tree
        )
        fill(self._batch, route, size)


@kernel
def _lower_bounds(table: Floats, trips: int, bounds: Floats) -> None:
    caution = 1.5 * math.log(trips + 1)
    for edge in range(len(table)):
        floor, count = table[edge, FLOOR], max(1.0, table[edge, COUNT])
        radius = (table[edge, MAXIMUM] - floor) * math.sqrt(caution / count)
        bounds[edge] = max(floor, table[edge, MEAN] - radius)
