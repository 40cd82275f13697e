"""The learners of the literature, which see only a trip's total and reward its whole path."""

import math
from typing import NamedTuple

import numpy as np

from routing.automata.updates import available_mass, penalise, reinforce
from routing.compiled import Floats, Ints, kernel
from routing.learners.protocol import Answer, State, Task, Trips, columns
from routing.learners.routes import fingerprint
from routing.learners.walk import Automata, new_automata, pursue, walk_from
from routing.network.paths import new_tree, route_from
from routing.randomness import Stream, draw_uniform

RATE = 0.02
SETTLED = 0.99
LRI, THRESHOLD, EM = range(3)

# What a judge remembers of all trips, and of the trips on one route.
MEMORY_COLUMNS = ("trips", "mean", "lowest", "highest", "certainty")
TALLY_COLUMNS = ("route_trips", "route_mean", "route_fingerprint")
TRIPS, MEAN, LOWEST, HIGHEST, CERTAINTY = range(5)
FINGERPRINT = 2
_TALLIES = 256


class Judge(NamedTuple):
    """Decides, by one of the three rules, whether a total deserves a reward."""

    rule: int
    rate: float
    memory: Floats
    tallies: Floats  # A row per recent route, so that the answer has an estimate of its own.


class TotalsLearner:
    """Automata that are updated after every trip. A subclass names the rule."""

    rule: int

    def __init__(self, task: Task) -> None:
        self.task = task
        self.automata = new_automata(task)
        self.judge = new_judge(self.rule, task.settings.rate or RATE)
        self._tree = new_tree(task.topology.arcs)

    def propose(self, origin: int, limit: int) -> Trips:
        """Walk one trip. Its memo lists the actions that were not on offer."""
        route = walk_from(self.task, self.automata, origin)
        if self.task.live:
            route = self._without_wandering(route, origin)
        actions = self._actions_along(route)
        return Trips.of([route], memo=actions[~self.automata.available[actions]].tolist())

    def observe(self, trips: Trips, costs: Floats) -> None:
        """Judge the total, unless the trip was only a part of the way or partly measured."""
        route, total = trips.edges, float(np.cumsum(costs)[-1])
        if self.automata.tail[route[0]] == self.task.source and not math.isnan(total):
            self.automata.available[self._actions_along(route)] = True
            self.automata.available[trips.memo] = False
            learn(self.automata, self.judge, route, total)

    def answer(self) -> Answer:
        """Give the route of the likeliest actions, with the mean of its own recent totals."""
        route = walk_from(self.task, self.automata, self.task.source, greedy=True)
        if not len(route):
            return Answer(route, 0.0, done=True)
        mark = fingerprint(route)
        tally = self.judge.tallies[mark % _TALLIES]
        cost = float(tally[MEAN]) if tally[FINGERPRINT] == mark else None
        return Answer(route, cost, done=bool(self.judge.memory[CERTAINTY] > SETTLED))

    def state(self) -> State:
        """View all that changes, to be saved or restored."""
        memory = columns(self.judge.memory[None], MEMORY_COLUMNS)
        return self.automata.state() | memory | columns(self.judge.tallies, TALLY_COLUMNS)

    def _without_wandering(self, route: Ints, origin: int) -> Ints:
        """Walk again, turned a little towards the target, while the floors rule the route out.

        They do if they exceed the mean cost of the most travelled route. Until one is well
        travelled, routes stay near the least floor.
        """
        task, floor, tree = self.task, self.task.topology.floor, self._tree
        most_travelled = self.judge.tallies[self.judge.tallies[:, TRIPS].argmax()]
        limit = most_travelled[MEAN] if most_travelled[TRIPS] >= 20 else 0.0
        if floor[route].sum() > limit:
            route_from(task.topology, task.usable, floor, origin, task.target, tree, True)
            while floor[route].sum() > max(limit, 1.25 * tree.distance[origin]):
                pursue(self.automata, tree.next_edge[self.automata.tail[route]], 0.1)
                route = walk_from(task, self.automata, origin)
        return route

    def _actions_along(self, route: Ints) -> Ints:
        first, nodes = self.automata.first, self.automata.tail[route]
        sizes = first[nodes + 1] - first[nodes]
        return np.repeat(first[nodes + 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())


class RewardInaction(TotalsLearner):
    """The paper's automaton, rewarded more often the nearer a total is to the lowest so far."""

    rule = LRI


class Threshold(TotalsLearner):
    """The routing literature's scheme: a reward whenever a total beats the running mean."""

    rule = THRESHOLD


class ErgodicMean(TotalsLearner):
    """Symmetric reward-penalty, judged as `lri` is. It never settles, by design."""

    rule = EM


def new_judge(rule: int, rate: float) -> Judge:
    """Return a judge that has seen no trip."""
    return Judge(rule, float(rate), np.zeros(5), np.full((_TALLIES, 3), -1.0))


@kernel
def learn(automata: Automata, judge: Judge, route: Ints, total: float) -> bool:
    """Update the automata of a route, on the actions that they had; say if they have settled."""
    _tally(judge, route, total)
    rewarded = is_rewarded(judge, total, automata.stream)
    if not rewarded and judge.rule != EM:
        return False
    certainty = 1.0
    for edge in route:
        node = automata.tail[edge]
        first, last = automata.first[node], automata.first[node + 1]
        probabilities, available = (
            automata.probabilities[first:last],
            automata.available[first:last],
        )
        if rewarded:
            reinforce(probabilities, available, edge - first, judge.rate)
        else:
            penalise(probabilities, available, edge - first, judge.rate)
        if certainty > SETTLED:
            mass = available_mass(probabilities, available)
            certainty *= automata.probabilities[edge] / mass if mass > 0 else 1 / available.sum()
    judge.memory[CERTAINTY] = 0.0 if judge.rule == EM else certainty
    return bool(judge.memory[CERTAINTY] > SETTLED)


@kernel
def is_rewarded(judge: Judge, total: float, stream: Stream) -> bool:
    """Remember a total, and judge it against all so far."""
    memory = judge.memory
    memory[LOWEST] = min(memory[LOWEST], total) if memory[TRIPS] else total
    memory[HIGHEST] = max(memory[HIGHEST], total)
    _average_in(memory, total)
    if judge.rule == THRESHOLD:
        return bool(total <= memory[MEAN])
    return bool(total - memory[LOWEST] <= draw_uniform(stream) * (memory[HIGHEST] - memory[LOWEST]))


@kernel
def _tally(judge: Judge, route: Ints, total: float) -> None:
    mark = fingerprint(route)
    tally = judge.tallies[mark % _TALLIES]
    if tally[FINGERPRINT] != mark:
        tally[TRIPS], tally[MEAN], tally[FINGERPRINT] = 0.0, 0.0, mark
    _average_in(tally, total)


@kernel
def _average_in(record: Floats, total: float) -> None:
    record[TRIPS] += 1
    record[MEAN] += (total - record[MEAN]) / record[TRIPS]
