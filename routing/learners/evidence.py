"""The estimates, the leading route and the stopping rule that pursuit and the baselines share."""

import math

import numpy as np

from routing.learners import estimates
from routing.learners.plausible import (
    LANES,
    find_challengers,
    new_networks,
    shape_networks,
    write_low_costs,
)
from routing.learners.protocol import Answer, State, Task, columns
from routing.learners.routes import Routes, new_routes
from routing.network.paths import EVERY_NODE, distances_from, new_tree, route_from, search
from routing.randomness import PLAUSIBLE_COSTS, new_stream

_NOWHERE = new_routes(0, 0)


class Evidence:
    """What has been observed, and whether it is enough.

    It is enough when the leader's edges each have `required` samples, so that a delay as rare as
    `rarest` has hardly been missed, and the leader then survives `draws` plausible networks.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.arcs = task.topology.arcs
        self.table = estimates.new_estimates(task)
        self.required = math.ceil(6 / task.settings.rarest - 1e-6)
        self.draws = math.ceil(3 / (1 - task.settings.confidence) - 1e-6)
        if task.live:  # The caller may ask after every trip, and so gets many chances at a fluke.
            self.draws *= 10
        self.tree = new_tree(self.arcs)  # Every node's plausible way, as of the last challenge.
        self.networks = new_networks(self.arcs, new_stream(task.seed, PLAUSIBLE_COSTS))
        self._weights, self._leader_tree = np.empty(len(self.table)), new_tree(self.arcs)
        self._tree_is_current = False
        self._reviewed: tuple[int, int] | None = None
        self._bounded_from, self._floors = -1, np.empty(0)

    def expire(self) -> None:
        """Note that the table has changed since the last review."""
        self._reviewed = None

    def reseed(self, occasion: int) -> None:
        """Make the coming plausible networks depend only on the seed and the occasion."""
        self.networks.stream[:] = new_stream(self.task.seed, PLAUSIBLE_COSTS, occasion)

    def review(self, origin: int) -> None:
        """Find the `leader`, the shortest route on sample means, and how often it was sampled."""
        task = self.task
        if self._reviewed == (origin, task.changes):
            return
        estimates.mean_costs(self.table, self._weights)
        self.leader = route_from(
            task.topology, task.usable, self._weights, origin, task.target, self._leader_tree
        )
        self.least_count = estimates.summarise(self.table, self.leader)[0]
        shape_networks(self.networks, self.table, self.leader)
        if task.live or self._bounded_from != origin:  # Live costs can lower a floor.
            self._bound_ahead(origin)
        self._reviewed, self._tree_is_current = (origin, task.changes), False

    def challenge(self, draws: int, tolerance: float, found: Routes, settle_for: int) -> int:
        """Draw up to LANES plausible networks; collect and count the leader's defeats."""
        if not len(self.leader):
            return 0
        arcs, usable, networks, tree = self.arcs, self.task.usable, self.networks, self.tree
        if not self._tree_is_current:
            # The leader's tree shuns untried edges, so sweeps in its order would settle slowly.
            write_low_costs(networks, self._weights)
            search(arcs, usable, self._weights, self.task.target, EVERY_NODE, tree)
            self._tree_is_current = True
        order, lanes = tree.order[: tree.size[0]], min(draws, LANES)
        return find_challengers(
            arcs, usable, networks, order, self.leader, tolerance, lanes, settle_for, found
        )

    def is_enough(self, found: Routes = _NOWHERE) -> bool:
        """Apply the stopping rule. Challengers that it meets join `found`."""
        tolerance = float(self.task.settings.tolerance)
        return self.least_count >= self.required and not any(
            self.challenge(left, tolerance, found, settle_for=1)
            for left in range(self.draws, 0, -LANES)
        )

    def answer(self, done: bool) -> Answer:
        """Report the leader with its estimated cost."""
        confidence = self.task.settings.confidence
        cost, interval = estimates.estimate(self.table, self.leader, confidence, self.task.live)
        return Answer(self.leader, cost, done, interval)

    def state(self) -> State:
        """View all that changes, to be saved or restored."""
        return columns(self.table, estimates.ESTIMATE_COLUMNS) | {"draws": self.networks.stream}

    def _bound_ahead(self, origin: int) -> None:
        """Tell the search the floors' distances. Closed edges count, since they may reopen."""
        floors = self.table[:, estimates.FLOOR].copy()
        if self._bounded_from == origin and np.array_equal(floors, self._floors):
            return
        self._bounded_from, self._floors = origin, floors
        passable = self.task.topology.passable(self.task.target)
        self.networks.ahead[:] = distances_from(self.arcs, passable, floors, origin)
