"""Search many plausible networks at once for routes that beat the leader.

A plausible network gives each edge an expected cost that its observations cannot rule out.
Dijkstra's search would take the networks one by one. Here each node holds a distance for each
network, side by side in LANES lanes, and a few sweeps over the nodes improve all of them with
vector instructions.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from routing.compiled import Flags, Floats, Ints, kernel
from routing.learners.estimates import FLOOR, excess, unseen_delay, variance_of_mean
from routing.learners.routes import Routes, end_of, has_room, keep
from routing.network.topology import Arcs
from routing.randomness import Stream, next_bits

LANES = 64
_TABLE_BITS = 14

# The columns of `Networks.shape`, which says how each edge's plausible cost is distributed.
LOWEST, EXCESS, SKEW, DELAY = range(4)

# Every cost is above zero by this share of the leader's. It makes distances fall strictly along
# a route, and sends different lanes over different untried edges.
_JITTER = 1e-12


class Networks(NamedTuple):
    """LANES plausible networks and the state of the search in them."""

    shape: Floats
    noise: Floats  # Normal and exponential values. An edge reads a run of them, one per lane.
    scramble: Stream  # Decides where each edge's run starts; new for each set of networks.
    ahead: Floats  # Per node, a cost that the way from the source cannot be below.
    bound: Floats  # Per lane, the cost to beat.
    distance: Floats  # Per node and lane, the cost to the target.
    reached: Flags
    pending: Flags
    stream: Stream


def _shuffled_quantiles() -> Floats:
    size = 2**_TABLE_BITS + LANES
    chances = (np.arange(size) + 0.5) / size
    quantiles = [list(map(NormalDist().inv_cdf, chances.tolist())), -np.log(chances)]
    return np.random.default_rng(0).permuted(quantiles, axis=1)


_NOISE = _shuffled_quantiles()


def new_networks(arcs: Arcs, stream: Stream) -> Networks:
    """Allocate the arrays for `find_challengers`."""
    nodes = len(arcs.first) - 1
    return Networks(
        np.empty((len(arcs.head), 4)),
        _NOISE,
        np.zeros(2, np.uint64),
        np.zeros(nodes),
        np.empty(LANES),
        np.empty((nodes, LANES)),
        np.empty(nodes, np.bool_),
        np.empty(nodes, np.bool_),
        stream,
    )


@kernel
def shape_networks(networks: Networks, table: Floats, leader: Ints) -> None:
    """Set each edge's plausible costs from the estimates. The leader bears unseen delays too."""
    jitter = 0.0
    for edge in leader:
        jitter += _JITTER * (table[edge, FLOOR] + excess(table, edge))
    for edge in range(len(table)):
        mean, error = excess(table, edge), math.sqrt(variance_of_mean(table, edge))
        networks.shape[edge, LOWEST] = table[edge, FLOOR] + jitter
        networks.shape[edge, EXCESS] = mean if mean > 0 else jitter
        networks.shape[edge, SKEW] = min(1.0, error / mean) / 3 if mean > 0 else 1 / 3
        networks.shape[edge, DELAY] = 0.0
    for edge in leader:
        networks.shape[edge, DELAY] = unseen_delay(table, edge)


@kernel
def find_challengers(
    arcs: Arcs,
    usable: Flags,
    networks: Networks,
    order: Ints,
    leader: Ints,
    tolerance: float,
    lanes: int,
    settle_for: int,
    found: Routes,
) -> int:
    """Draw `lanes` networks; return in how many the leader loses by more than the tolerance.

    The best route of each such network joins `found`, while it has room. `order` lists the nodes
    that can reach the target, nearest first, which is the order in which distances mostly settle.
    Once `settle_for` networks have any winning route, the search ends with the routes that it has.
    """
    _redraw(networks)
    _set_bounds(networks, leader, tolerance, lanes)
    source, target = arcs.tail[leader[0]], arcs.head[leader[-1]]
    _start_search(networks, source, target)
    losses, unsettled = 0, True
    while unsettled and losses < settle_for:
        unsettled = _sweep(arcs, usable, networks, order, source)
        losses = 0
        for lane in range(lanes):
            losses += networks.distance[source, lane] < networks.bound[lane]
    for lane in range(lanes):
        if networks.distance[source, lane] < networks.bound[lane] and has_room(found):
            route = found.edges[end_of(found) :]
            hops = _trace(arcs, usable, networks, lane, source, target, route)
            if hops:
                keep(found, hops)
    return losses


@kernel
def draw_network(networks: Networks, weights: Floats) -> None:
    """Write the costs of one new plausible network."""
    _redraw(networks)
    for edge in range(len(weights)):
        weights[edge] = _cost(networks, edge, _first_slot(networks, edge))


@kernel
def write_low_costs(networks: Networks, weights: Floats) -> None:
    """Write each edge's cost as a best route tends to meet it: a little below its median."""
    for edge in range(len(weights)):
        weights[edge] = _gamma_cost(networks, edge, -0.7)


@kernel
def _redraw(networks: Networks) -> None:
    networks.scramble[0] = next_bits(networks.stream) | np.uint64(1)
    networks.scramble[1] = next_bits(networks.stream)


@kernel
def _cost(networks: Networks, edge: int, slot: np.uint64) -> float:
    delay = networks.shape[edge, DELAY] * networks.noise[1, slot]
    return _gamma_cost(networks, edge, networks.noise[0, slot]) + delay


@kernel
def _gamma_cost(networks: Networks, edge: int, normal: float) -> float:
    """Return the floor plus a gamma draw, made by Wilson and Hilferty's cube of a normal one."""
    skew = networks.shape[edge, SKEW]
    root = max(0.0, 1.0 + skew * (normal - skew))
    return networks.shape[edge, LOWEST] + networks.shape[edge, EXCESS] * root * root * root


@kernel
def _first_slot(networks: Networks, edge: int) -> np.uint64:
    """Hash an edge to the start of its run of noise, so that it keeps its costs on every visit."""
    mixed = np.add(np.multiply(networks.scramble[0], np.uint64(edge)), networks.scramble[1])
    return mixed >> np.uint64(64 - _TABLE_BITS)


@kernel
def _set_bounds(networks: Networks, leader: Ints, tolerance: float, lanes: int) -> None:
    for lane in range(LANES):
        networks.bound[lane] = 0.0
    share = (1 - 16 * _JITTER * len(leader)) / (1 + tolerance)  # Jitter alone must not win.
    for edge in leader:
        slot = _first_slot(networks, edge)
        for lane in range(lanes):
            networks.bound[lane] += share * _cost(networks, edge, slot + np.uint64(lane))


@kernel
def _start_search(networks: Networks, source: int, target: int) -> None:
    for node in range(len(networks.reached)):
        networks.reached[node] = networks.pending[node] = False
    for lane in range(LANES):
        networks.distance[source, lane] = networks.bound[lane]
        networks.distance[target, lane] = 0.0
    networks.reached[source] = networks.reached[target] = networks.pending[target] = True


@kernel
def _sweep(arcs: Arcs, usable: Flags, networks: Networks, order: Ints, source: int) -> bool:
    """Pass each improved distance on to the node's predecessors; say if any improved in turn."""
    improved = False
    for node in order:
        if networks.pending[node] and node != source:
            networks.pending[node] = False
            for entry in range(arcs.first_inward[node], arcs.first_inward[node + 1]):
                edge = arcs.inward[entry]
                if usable[edge] and _relax(networks, edge, arcs.tail[edge], node):
                    networks.pending[arcs.tail[edge]] = improved = True
    return improved


@kernel
def _relax(networks: Networks, edge: int, tail: int, head: int) -> bool:
    distance = networks.distance
    if not networks.reached[tail]:
        networks.reached[tail] = True
        for lane in range(LANES):  # Start at the highest distance that could still win.
            distance[tail, lane] = max(0.0, networks.bound[lane] - networks.ahead[tail])
    slot, improved = _first_slot(networks, edge), False
    for lane in range(LANES):
        offer = distance[head, lane] + _cost(networks, edge, slot + np.uint64(lane))
        improved |= offer < distance[tail, lane]
        distance[tail, lane] = min(offer, distance[tail, lane])
    return improved


@kernel
def _trace(
    arcs: Arcs, usable: Flags, networks: Networks, lane: int, node: int, target: int, route: Ints
) -> int:
    """Write a lane's route. It only goes downhill, so no rounding can send it round in circles."""
    hops, distance = 0, networks.distance[:, lane]
    while node != target:
        least = math.inf
        for edge in range(arcs.first[node], arcs.first[node + 1]):
            head = arcs.head[edge]
            if usable[edge] and networks.reached[head] and distance[head] < distance[node]:
                slot = _first_slot(networks, edge) + np.uint64(lane)
                offer = distance[head] + _cost(networks, edge, slot)
                if offer < least:
                    least, route[hops] = offer, edge
        if least == math.inf:
            return 0
        node = arcs.head[route[hops]]
        hops += 1
    return hops
