"""Dijkstra's search, compiled. It runs backwards, so every node learns its way to the target."""

import math
from typing import NamedTuple

import numpy as np

from routing.compiled import Flags, Floats, Ints, kernel
from routing.errors import NoRouteError
from routing.network.topology import Arcs, Topology

NO_EDGE = -1
EVERY_NODE = -1


class Tree(NamedTuple):
    """The shortest routes to one target, and the working space to find them."""

    distance: Floats
    next_edge: Ints
    order: Ints  # Nodes as they were settled, nearest first.
    heap_key: Floats
    heap_node: Ints


def new_tree(arcs: Arcs) -> Tree:
    """Allocate a tree for `search` to fill."""
    nodes, entries = len(arcs.first) - 1, len(arcs.head) + 2
    return Tree(
        np.empty(nodes),
        np.empty(nodes, np.int64),
        np.empty(nodes, np.int64),
        np.empty(entries),
        np.empty(entries, np.int64),
    )


def shortest_path(topology: Topology, weights: Floats, source: int, target: int) -> Ints:
    """Return the edges of the cheapest open route that passes through no zone."""
    tree, route = new_tree(topology.arcs), np.empty(len(topology.nodes), np.int64)
    search(topology.arcs, topology.usable(target), weights, target, source, tree)
    if tree.distance[source] == math.inf:
        raise no_route(topology, source, target)
    return route[: follow(topology.arcs, tree, source, route)].copy()


def no_route(topology: Topology, source: int, target: int) -> NoRouteError:
    """Return the error for two nodes that no open route joins."""
    return NoRouteError(f"no route from {topology.nodes[source]!r} to {topology.nodes[target]!r}")


@kernel
def search(arcs: Arcs, usable: Flags, weights: Floats, target: int, until: int, tree: Tree) -> int:
    """Grow the tree from the target until it holds the node `until`; return its size."""
    for node in range(len(tree.distance)):
        tree.distance[node] = math.inf
        tree.next_edge[node] = NO_EDGE
    tree.distance[target] = 0.0
    tree.heap_key[0], tree.heap_node[0] = 0.0, target
    waiting, settled = 1, 0
    while waiting:
        distance, node = tree.heap_key[0], tree.heap_node[0]
        waiting = _pop(tree.heap_key, tree.heap_node, waiting)
        if distance > tree.distance[node]:
            continue
        tree.order[settled] = node
        settled += 1
        if node == until:
            break
        for slot in range(arcs.first_inward[node], arcs.first_inward[node + 1]):
            edge = arcs.inward[slot]
            tail, through_here = arcs.tail[edge], distance + weights[edge]
            if through_here < tree.distance[tail] and usable[edge]:
                tree.distance[tail] = through_here
                tree.next_edge[tail] = edge
                waiting = _push(tree.heap_key, tree.heap_node, waiting, through_here, tail)
    return settled


@kernel
def follow(arcs: Arcs, tree: Tree, origin: int, route: Ints) -> int:
    """Write the tree's route from the origin; return its number of hops."""
    hops, edge = 0, tree.next_edge[origin]
    while edge != NO_EDGE:
        route[hops] = edge
        hops += 1
        edge = tree.next_edge[arcs.head[edge]]
    return hops


@kernel
def _push(keys: Floats, nodes: Ints, size: int, key: float, node: int) -> int:
    slot, parent = size, (size - 1) >> 1
    while slot > 0 and key < keys[parent]:
        keys[slot], nodes[slot] = keys[parent], nodes[parent]
        slot, parent = parent, (parent - 1) >> 1
    keys[slot], nodes[slot] = key, node
    return size + 1


@kernel
def _pop(keys: Floats, nodes: Ints, size: int) -> int:
    size -= 1
    key, node = keys[size], nodes[size]
    slot, child = 0, 1
    while child < size:
        child += keys[child + 1] < keys[child]  # No branch: the outcome is a coin toss.
        if key <= keys[child]:
            break
        keys[slot], nodes[slot] = keys[child], nodes[child]
        slot, child = child, 2 * child + 1
    keys[slot], nodes[slot] = key, node
    return size
