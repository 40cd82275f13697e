"""What the two baselines without automata share: pursuit's estimates and its stopping rule."""

from routing.compiled import Floats
from routing.learners.estimates import record
from routing.learners.evidence import Evidence
from routing.learners.protocol import Answer, Task, Trips
from routing.learners.routes import new_routes

CHECK_EVERY = 1.05  # Once the leader has its samples, test it after every 5% more trips.
LARGEST_BATCH = 1024


class Baseline:
    """Stops as soon as the test passes. A subclass decides which routes to try."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.evidence = Evidence(task)
        self.trips = 0
        self._batch = new_routes(LARGEST_BATCH, len(task.topology.nodes))
        self._next_check = 0.0

    def propose(self, origin: int, limit: int) -> Trips:
        """Choose a batch so small, 0.2% of the trips so far, that stale estimates cost nothing."""
        self._batch.size[0] = 0
        self._fill_batch(origin, min(limit, 1 + self.trips // 500, LARGEST_BATCH))
        return self._batch.as_trips()

    def observe(self, trips: Trips, costs: Floats) -> None:
        """Record each edge's cost."""
        record(self.evidence.table, trips.edges, costs)
        self.evidence.expire()
        self.trips += len(trips.starts) - 1

    def answer(self) -> Answer:
        """Give the leader, and test it if a check is due."""
        evidence = self.evidence
        evidence.review(self.task.source)
        due = self.trips >= self._next_check and evidence.least_count >= evidence.required
        done = due and evidence.is_enough()
        if due and not done:
            self._next_check = CHECK_EVERY * self.trips
        return evidence.answer(done)

    def _fill_batch(self, origin: int, size: int) -> None:
        raise NotImplementedError
