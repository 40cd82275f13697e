"""The network of automata: one per branching node, whose actions are the node's outgoing edges."""

from typing import NamedTuple

import numpy as np

from routing.automata.updates import choose, reinforce
from routing.compiled import Flags, Floats, Ints, kernel
from routing.learners.protocol import State, Task
from routing.network.paths import NO_EDGE, no_route
from routing.randomness import CHOICES, Stream, new_stream

STRANDED = -1


class Automata(NamedTuple):
    """Every automaton at once. Each owns the slice of the arrays that its node's edges span."""

    first: Ints
    tail: Ints
    head: Ints
    usable: Flags
    probabilities: Floats
    available: Flags  # What each automaton was offered when it last chose.
    barred_in: Ints  # Per node, the last walk that met it. The extra last entry counts walks.
    stream: Stream

    def state(self) -> State:
        """View all that changes, to be saved or restored."""
        return {"probabilities": self.probabilities, "choices": self.stream}


def new_automata(task: Task) -> Automata:
    """Return automata that find all of their actions equally likely."""
    arcs = task.topology.arcs
    return Automata(
        arcs.first,
        arcs.tail,
        arcs.head,
        task.usable,
        1.0 / np.diff(arcs.first)[arcs.tail],
        np.zeros(len(arcs.head), np.bool_),
        np.zeros(len(arcs.first), np.int64),
        new_stream(task.seed, CHOICES),
    )


def walk_from(task: Task, automata: Automata, origin: int, greedy: bool = False) -> Ints:
    """Return the route of one `walk`."""
    route = np.empty(len(task.topology.nodes), np.int64)
    hops = walk(automata, origin, task.target, route, greedy)
    if hops == STRANDED:
        raise no_route(task.topology, origin, task.target)
    return route[:hops].copy()


@kernel
def walk(automata: Automata, origin: int, target: int, route: Ints, greedy: bool) -> int:
    """Let the automata choose a route, hop by hop; return its length, or STRANDED if none exists.

    An automaton is offered the edges to nodes that the walk has not met. At a dead end the walk
    backs up and the dead node stays barred, so no node is entered twice. A greedy walk takes each
    automaton's likeliest action instead of drawing one.
    """
    automata.barred_in[-1] += 1
    this_walk = automata.barred_in[-1]
    node, hops = origin, 0
    while node != target:
        automata.barred_in[node] = this_walk
        first, last = automata.first[node], automata.first[node + 1]
        for edge in range(first, last):
            unmet = automata.barred_in[automata.head[edge]] != this_walk
            automata.available[edge] = automata.usable[edge] & unmet
        probabilities, available = (
            automata.probabilities[first:last],
            automata.available[first:last],
        )
        if greedy or last - first == 1:
            action = _likeliest(probabilities, available)
        else:
            action = choose(probabilities, available, automata.stream)
        if action >= 0:
            route[hops] = first + action
            hops += 1
            node = automata.head[first + action]
        elif hops > 0:
            hops -= 1
            node = automata.tail[route[hops]]
        else:
            return STRANDED
    return hops


@kernel
def pursue(automata: Automata, edges: Ints, rate: float) -> None:
    """Reward each of the edges at its own node, against all the other edges there.

    Closed edges give up their share too: an action can gain only what its rivals hold.
    """
    for edge in edges:
        if edge != NO_EDGE:
            node = automata.tail[edge]
            first, last = automata.first[node], automata.first[node + 1]
            actions = automata.available[first:last]
            actions[:] = True
            reinforce(automata.probabilities[first:last], actions, edge - first, rate)


@kernel
def sure_rate(hops: int) -> float:
    """Return the rate after which a walk of so many hops slips off its route once in a hundred."""
    return 1 - 0.01 / max(1, hops)


@kernel
def _likeliest(probabilities: Floats, available: Flags) -> int:
    best = -1
    for action in range(len(probabilities)):
        if available[action] and (best < 0 or probabilities[action] > probabilities[best]):
            best = action
    return best
