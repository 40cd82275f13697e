"""Thompson sampling: each trip takes the best route of a plausible network drawn for it alone."""

from routing.learners.baseline import Baseline
from routing.learners.plausible import LANES
from routing.learners.routes import fill


class Thompson(Baseline):
    """The strongest general baseline."""

    def _fill_batch(self, origin: int, size: int) -> None:
        self.evidence.review(origin)
        for left in range(size, 0, -LANES):
            self.evidence.challenge(left, 0.0, self._batch, settle_for=LANES + 1)
        fill(self._batch, self.evidence.leader, size)  # The networks in which the leader won.
