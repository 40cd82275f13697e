"""Thompson sampling: each trip takes the best route of a plausible network drawn for it alone."""

from routing.learners.baseline import Baseline
from routing.learners.plausible import LANES, draw_network
from routing.learners.routes import fill


class Thompson(Baseline):
    """The strongest general baseline."""

    def _fill_batch(self, origin: int, size: int) -> None:
        evidence = self.evidence
        evidence.review(origin)
        if size <= min(12, len(self._weights) // 300):  # So few do not repay a search in lanes.
            for trips in range(1, size + 1):
                draw_network(evidence.networks, self._weights)
                fill(self._batch, self._cheapest(origin), trips)
            return
        for left in range(size, 0, -LANES):
            evidence.challenge(left, 0.0, self._batch, settle_for=LANES + 1)
        fill(self._batch, evidence.leader, size)  # The networks in which the leader won.
