"""The best few routes of a problem, by Yen's algorithm on the expected costs."""

import heapq
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from routing.compiled import Ints
from routing.errors import NoRouteError
from routing.network.paths import new_tree, route_from
from routing.simulation.problem import Problem


def routes_by_cost(problem: Problem) -> Iterator[Ints]:
    """Yield every simple route, the cheapest first. Each takes a search per hop of the last."""
    topology, arcs, means = problem.topology, problem.topology.arcs, problem.truth.means
    tree, found = new_tree(arcs), []
    waiting = [(problem.best_cost, problem.best_route.tolist(), 0)]
    while waiting:
        _, route, branched_at = heapq.heappop(waiting)
        found.append(route)
        yield np.array(route, np.int64)
        # Routes that leave this one before it left its parent are waiting already (Lawler, 1972).
        for hop in range(branched_at, len(route)):
            start = route[:hop]
            usable = topology.usable(problem.target) & ~np.isin(arcs.head, arcs.tail[start])
            usable[[other[hop] for other in found if other[:hop] == start]] = False
            with suppress(NoRouteError):
                rest = route_from(
                    topology, usable, means, arcs.tail[route[hop]], problem.target, tree
                )
                detour = [*start, *rest.tolist()]
                heapq.heappush(waiting, (problem.expected_cost(np.array(detour)), detour, hop))
