"""The default learner: the automata pursue the routes whose samples best settle the question."""

from routing.compiled import Floats, Ints, kernel
from routing.learners.estimates import record
from routing.learners.evidence import Evidence
from routing.learners.planning import new_plan, plan_only, plan_round
from routing.learners.plausible import LANES
from routing.learners.protocol import Answer, Task, Trips
from routing.learners.rivals import POOL_SIZE, new_pool, weigh_rivals
from routing.learners.routes import Routes, end_of, has_room, keep, new_batch
from routing.learners.walk import Automata, new_automata, pursue, sure_rate, walk

RATE = 0.9
FEW_RIVALS = POOL_SIZE // 4


class Pursuit:
    """Works in rounds: find the leader, gather its rivals, plan trips, let the automata walk."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.automata = new_automata(task)
        self._evidence = Evidence(task)
        self._pool, self._plan = new_pool(task), new_plan(task)
        self._batch = new_batch(len(task.topology.nodes))
        self._trips_left = 0
        self._answer: Answer | None = None

    def propose(self, origin: int, limit: int) -> Trips:
        """Walk the next part of this round's plan."""
        self.answer()
        plan, rate = self._plan, self.task.settings.rate
        self._trips_left -= _walk_plan(
            self.automata, plan.routes, plan.trips, rate or RATE, not rate, limit, self._batch
        )
        return self._batch.as_trips()

    def observe(self, trips: Trips, costs: Floats) -> None:
        """Record each edge's cost."""
        record(self._evidence.table, trips.edges, costs)
        self._evidence.expire()
        if not self._trips_left:
            self._answer = None

    def answer(self) -> Answer:
        """Give the leader as it stood when this round began."""
        if self._answer is None:
            self._trips_left = self._begin_round()
            self._answer = self._evidence.answer(done=not self._trips_left)
        return self._answer

    def _begin_round(self) -> int:
        """Plan a round and return its trips: none if the leader is confirmed."""
        evidence, pool = self._evidence, self._pool
        evidence.review(self.task.source)
        table, leader = evidence.table, evidence.leader
        rivals = weigh_rivals(pool, table, leader, POOL_SIZE)
        lacking = int(evidence.required - evidence.least_count)
        confirmed = False
        if not rivals and lacking <= 0:
            confirmed = evidence.is_enough(pool.rivals)
        elif rivals < FEW_RIVALS:
            evidence.challenge(LANES, pool.tolerance, pool.rivals, settle_for=LANES // 2)

        # A walk that slips off its route must find every automaton pointing at the target.
        for edges in (evidence.tree.next_edge, leader):
            pursue(self.automata, edges, sure_rate(len(leader)))
        if confirmed:
            return 0
        if pool.rivals.size[0] > rivals:
            rivals = weigh_rivals(pool, table, leader, rivals)
        if not rivals:
            doubling = 1 + int(evidence.least_count)
            return plan_only(self._plan, leader, max(1, min(lacking, doubling)))
        return plan_round(self._plan, pool, evidence.arcs, self.task.usable, table, leader)


@kernel
def _walk_plan(
    automata: Automata,
    routes: Routes,
    trips: Ints,
    rate: float,
    may_hurry: bool,
    limit: int,
    batch: Routes,
) -> int:
    """Reward each planned route once per coming trip, and let the automata walk those trips.

    A negative count in `trips` marks a route that has had its reward and is part way through.
    """
    batch.size[0] = 0
    for index in range(routes.size[0]):
        route = routes.edges[routes.starts[index] : routes.starts[index + 1]]
        source, target = automata.tail[route[0]], automata.head[route[-1]]
        if trips[index] > 0:
            step = 1 - (1 - rate) ** float(trips[index])
            pursue(automata, route, max(step, may_hurry * sure_rate(len(route))))
            trips[index] *= -1
        while trips[index]:
            if batch.size[0] == limit or not has_room(batch):
                return batch.size[0]
            keep(batch, walk(automata, source, target, batch.edges[end_of(batch) :], False))
            trips[index] += 1
    return batch.size[0]
