"""What the two baselines without automata share: pursuit's estimates and its stopping rule."""

import numpy as np

from routing.compiled import Floats, Ints
from routing.learners.estimates import record
from routing.learners.evidence import Evidence
from routing.learners.protocol import Answer, State, Task, Trips
from routing.learners.routes import new_routes
from routing.network.paths import new_tree, route_from

CHECK_EVERY = 1.05  # Once the leader has its samples, test it after every 5% more trips.
LARGEST_BATCH = 1024


class Baseline:
    """Stops as soon as the test passes. A subclass decides which routes to try."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.evidence = Evidence(task)
        self._batch = new_routes(LARGEST_BATCH, len(task.topology.nodes))
        self._weights, self._tree = np.empty(len(task.usable)), new_tree(task.topology.arcs)
        self._trips, self._next_check = np.zeros((2, 1), np.int64)

    @property
    def trips(self) -> int:
        """The trips observed so far."""
        return int(self._trips[0])

    def propose(self, origin: int, limit: int) -> Trips:
        """Choose a batch so small, 0.2% of the trips so far, that stale estimates cost nothing."""
        self._batch.size[0] = 0
        self._fill_batch(origin, min(limit, 1 + self.trips // 500, LARGEST_BATCH))
        return self._batch.as_trips()

    def observe(self, trips: Trips, costs: Floats) -> None:
        """Record each edge's cost."""
        self.remember(trips.edges, costs)
        self._trips[0] += len(trips.starts) - 1

    def remember(self, edges: Ints, costs: Floats) -> None:
        """Record measurements that came from no trip of this learner's."""
        record(self.evidence.table, edges, costs)
        self.evidence.expire()

    def answer(self) -> Answer:
        """Give the leader, and test it if a check is due."""
        evidence = self.evidence
        evidence.review(self.task.source)
        due = self.trips >= int(self._next_check[0]) and evidence.least_count >= evidence.required
        done = due and evidence.is_enough()
        if due and not done:
            self._next_check[0] = CHECK_EVERY * self.trips
        return evidence.answer(done)

    def state(self) -> State:
        """View all that changes, to be saved or restored."""
        return self.evidence.state() | {"trips": self._trips, "next_check": self._next_check}

    def _cheapest(self, origin: int) -> Ints:
        """Return the best route under the weights that a subclass has written."""
        task = self.task
        return route_from(
            task.topology, task.usable, self._weights, origin, task.target, self._tree
        )

    def _fill_batch(self, origin: int, size: int) -> None:
        raise NotImplementedError
