"""Pursuit for live networks, where every trip is paid for and the costs may change."""

import numpy as np

from routing.compiled import Floats, Ints, kernel
from routing.learners.changes import TRIED_AT, UNANSWERED, WATCH_COLUMNS, new_watch, watch_costs
from routing.learners.estimates import COUNT
from routing.learners.evidence import Evidence
from routing.learners.hopes import hopeful_costs
from routing.learners.protocol import Answer, State, Task, Trips, columns
from routing.learners.routes import Routes, end_of, has_room, keep, new_batch
from routing.learners.walk import Automata, new_automata, pursue, walk
from routing.network.paths import new_tree, route_from

LONGEST_HOLD = 8

CLOCK_COLUMNS = ("trips", "reports", "alarms", "trips_held", "closures_seen")
TRIPS, REPORTS, ALARMS, HELD, CLOSURES_SEEN = range(5)


class Tracker:
    """The automata pursue the best route under hopeful estimates, whose hope grows with age."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.automata = new_automata(task)
        self.evidence = Evidence(task)
        self._watch = new_watch(len(task.usable))
        self._clock = np.zeros(len(CLOCK_COLUMNS), np.int64)
        self._hopes = np.empty(len(task.usable))
        self._tree = new_tree(task.topology.arcs)
        self._batch = new_batch(len(task.topology.nodes))

    def propose(self, origin: int, limit: int) -> Trips:
        """Walk as many trips as the present plan holds for."""
        task, clock = self.task, self._clock
        if origin != task.source or not clock[HELD] or clock[CLOSURES_SEEN] != task.changes:
            self._plan(origin)
        _walk_held(self.automata, self._watch, clock, origin, task.target, limit, self._batch)
        return self._batch.as_trips()

    def observe(self, trips: Trips, costs: Floats) -> None:
        """Record each edge's cost, and plan again at once if one has changed."""
        if changed := self._record(trips.edges, costs, may_forget=True):
            self._clock[ALARMS] += changed
            self._clock[HELD] = 0

    def remember(self, edges: Ints, costs: Floats) -> None:
        """Record past measurements. All of them count, whatever their order."""
        self._record(edges, costs, may_forget=False)
        self._clock[HELD] = 0

    def answer(self) -> Answer:
        """Give the leader, and whether it passes the stopping rule."""
        self.evidence.review(self.task.source)
        # The same data must give the same verdict, however often the caller asks.
        self.evidence.reseed(int(self._clock[REPORTS]))
        return self.evidence.answer(self.evidence.is_enough())

    def state(self) -> State:
        """View all that changes, to be saved or restored."""
        own = columns(self._watch, WATCH_COLUMNS) | columns(self._clock[None], CLOCK_COLUMNS)
        return self.evidence.state() | self.automata.state() | own

    def _record(self, edges: Ints, costs: Floats, may_forget: bool) -> int:
        self.evidence.expire()
        self._clock[REPORTS] += 1
        now = float(self._clock[TRIPS])
        return watch_costs(self._watch, self.evidence.table, edges, costs, now, may_forget)

    def _plan(self, origin: int) -> None:
        task, clock, table = self.task, self._clock, self.evidence.table
        now = float(clock[TRIPS])
        hopeful_costs(table, self._watch, now, float(clock[ALARMS]), self._hopes)
        route = route_from(task.topology, task.usable, self._hopes, origin, task.target, self._tree)
        pursue(self.automata, route, 1.0)  # Real travellers take these routes: none may slip.
        held = _trips_to_hold(table, self._watch, now, route) if origin == task.source else 1
        clock[HELD], clock[CLOSURES_SEEN] = held, task.changes


@kernel
def _trips_to_hold(table: Floats, watch: Floats, now: float, route: Ints) -> int:
    """Return how many trips may follow a plan: one if it is new or a recheck, else a few."""
    held = LONGEST_HOLD
    for edge in route:
        if now - watch[edge, TRIED_AT] > 4 * LONGEST_HOLD:
            return 1
        held = min(held, 1 + int(table[edge, COUNT]) // 8)
    return held


@kernel
def _walk_held(
    automata: Automata,
    watch: Floats,
    clock: Ints,
    origin: int,
    target: int,
    limit: int,
    batch: Routes,
) -> None:
    batch.size[0] = 0
    while clock[HELD] and batch.size[0] < limit and has_room(batch):
        keep(batch, walk(automata, origin, target, batch.edges[end_of(batch) :], False))
        clock[HELD] -= 1
        clock[TRIPS] += 1
    for edge in batch.edges[: end_of(batch)]:
        watch[edge, TRIED_AT] = clock[TRIPS]
        watch[edge, UNANSWERED] += 1
