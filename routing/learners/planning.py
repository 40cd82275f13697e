"""Plan a round of pursuit: which routes to sample, and how many times each."""

import math
from typing import NamedTuple

import numpy as np

from routing.compiled import Flags, Floats, Ints, kernel
from routing.learners.estimates import COUNT
from routing.learners.protocol import Task
from routing.learners.richest import Labels, new_labels, richest_route, total
from routing.learners.rivals import POOL_SIZE, Pool
from routing.learners.routes import Routes, append, has_room, new_routes
from routing.network.topology import Arcs

# A round adds about GROWTH + HASTE / sqrt(n) of its n samples to each edge that matters. Smaller
# rounds overshoot less, and spend more time searching.
GROWTH, HASTE = 0.1, 2.0
TOLL = 0.15  # What a hop must be worth to lengthen a route, as a share of the route's average.
LEADER_WORTH = 1e-4  # Where no rival decides the way, samples go to the leader, which needs them.


class Plan(NamedTuple):
    """Routes, with the `trips` still to be made on each."""

    routes: Routes
    trips: Ints
    counts: Floats  # Per edge: its samples once the plan is carried out, plus one.
    labels: Labels


def new_plan(task: Task) -> Plan:
    """Return an empty plan."""
    nodes, size = len(task.topology.nodes), 2 * POOL_SIZE
    trips, counts = np.zeros(size, np.int64), np.zeros(len(task.usable))
    return Plan(new_routes(size, nodes), trips, counts, new_labels(nodes))


@kernel
def plan_round(
    plan: Plan, pool: Pool, arcs: Arcs, usable: Flags, table: Floats, leader: Ints
) -> int:
    """Keep adding the route that is worth most until its worth has waned; return the trips."""
    for edge in range(len(table)):
        plan.counts[edge] = table[edge, COUNT] + 1
    for edge in leader:
        pool.worth[edge] += LEADER_WORTH / plan.counts[edge]
    plan.routes.size[0] = 0
    planned, waned = 0, 0.0
    while has_room(plan.routes):
        route, worth = leader, total(pool.worth, leader)
        for index in range(pool.rivals.size[0]):
            rival = pool.rivals.edges[pool.rivals.starts[index] : pool.rivals.starts[index + 1]]
            if total(pool.worth, rival) > worth:
                route, worth = rival, total(pool.worth, rival)
        if worth <= waned:
            break
        count = plan.counts[_worthiest_edge(pool.worth, route)]
        growth = GROWTH + HASTE / math.sqrt(count)
        if not planned:
            waned = worth / (1 + growth) ** 2
        trips = 1 + int(growth * (count - 1) / 2)
        if 3 * trips * len(route) >= len(usable):  # A search costs less than these trips will.
            toll = TOLL * worth / len(route)
            hops = richest_route(arcs, usable, pool.worth, toll, route, plan.labels)
            route = plan.labels.route[:hops] if hops else route
        plan.trips[plan.routes.size[0]] = trips
        append(plan.routes, route)
        planned += trips
        for edge in route:  # A sample's worth falls with the square of the count.
            pool.worth[edge] *= (plan.counts[edge] / (plan.counts[edge] + trips)) ** 2
            plan.counts[edge] += trips
    return planned


def plan_only(plan: Plan, route: Ints, trips: int) -> int:
    """Plan to repeat one route; return the trips."""
    plan.routes.edges[: len(route)] = route
    plan.routes.starts[1], plan.routes.size[0], plan.trips[0] = len(route), 1, trips
    return trips


@kernel
def _worthiest_edge(worth: Floats, route: Ints) -> int:
    best = route[0]
    for edge in route:
        if worth[edge] > worth[best]:
            best = edge
    return best
