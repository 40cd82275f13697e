"""Seeded random networks, so that trying and benchmarking need no outside data.

Every edge has a free-flow time, and costs that time plus a gamma delay. The graph names its
`source` and `target`, which lie far apart, and its nodes have coordinates.
"""

import math
from itertools import pairwise, product

import networkx as nx
import numpy as np

from routing.errors import InputError, check_count
from routing.garbage import collector_paused
from routing.network.distributions import Distribution, gamma, mixture

INCIDENT_PROBABILITY = 0.03
INCIDENT_SIZE = 20  # Times the free-flow time.
MOST_EDGES = 5_000_000


@collector_paused()
def generate(
    kind: str, size: int = 10, *, seed: int = 0, incidents: float = 0.0, floors: bool = True
) -> nx.DiGraph:
    """Return a random `grid`, `layered` or `geometric` network of about `size` by `size` nodes.

    A share `incidents` of the edges suffer, on 3% of trips, a delay of 20 times their free-flow
    time. With `floors`, the free-flow times are given to learners as `floor`.
    """
    if kind not in SHAPES:
        raise InputError(f"the kind of network must be one of {', '.join(SHAPES)}, not {kind!r}")
    if not 0 <= incidents <= 1:
        raise InputError(f"incidents is a share of the edges, from 0 to 1, not {incidents!r}")
    if 6 * check_count("size", size, least=2) ** 2 > MOST_EDGES:
        raise InputError(f"size must be at most {math.isqrt(MOST_EDGES // 6)}")
    random = np.random.default_rng(check_count("seed", seed, least=0))
    graph = SHAPES[kind](size, random)
    graph.graph.update(name=f"{kind}-{size}-{seed}", source=0, target=len(graph) - 1)
    draws = random.random((graph.number_of_edges(), 3)).tolist()
    for (_, _, edge), (congestion, spread, luck) in zip(graph.edges(data=True), draws, strict=True):
        free_flow = edge["floor"] if floors else edge.pop("floor")
        delay = free_flow * (0.05 + 0.95 * congestion)
        usual = gamma(_tidy(free_flow + delay), _tidy(delay * (0.3 + 0.6 * spread)), free_flow)
        edge["weight"] = _with_incident(usual, free_flow) if luck < incidents else usual
    return graph


def _grid(size: int, random: np.random.Generator) -> nx.DiGraph:
    """Two-way streets between neighbours, from one corner to the opposite one."""
    graph = _placed([(column, row) for row, column in product(range(size), repeat=2)])
    for (row, column), (next_row, next_column) in nx.grid_2d_graph(size, size).edges:
        u, v = row * size + column, next_row * size + next_column
        graph.add_edges_from([(u, v), (v, u)], floor=1.0)
    return graph


def _layered(size: int, random: np.random.Generator) -> nx.DiGraph:
    """One-way edges from each node to the one level with it in the next layer, and two more."""
    middle = (size - 1) / 2
    inner = [(layer + 1, level) for layer, level in product(range(size), repeat=2)]
    graph = _placed([(0, middle), *inner, (size + 1, middle)])
    layers = [range(1 + layer * size, 1 + (layer + 1) * size) for layer in range(size)]
    graph.add_edges_from(((0, node) for node in layers[0]), floor=1.0)
    for layer, following in pairwise(layers):
        for level, node in enumerate(layer):
            levels = (level + np.array([0, *(1 + random.permutation(size - 1)[:2])])) % size
            graph.add_edges_from(((node, following[other]) for other in levels), floor=1.0)
    graph.add_edges_from(((node, len(graph) - 1) for node in layers[-1]), floor=1.0)
    return graph


def _geometric(size: int, random: np.random.Generator) -> nx.DiGraph:
    """One point anywhere in each cell of a grid, with two-way roads to the points nearby.

    Points in cells that share a side are always joined, which keeps the network connected.
    """
    cells = list(product(range(size), repeat=2))
    points = (np.array(cells)[:, ::-1] + random.random((len(cells), 2))).round(3).tolist()
    graph = _placed(points)
    for (row, column), (down, across) in product(cells, [(0, 1), (1, 0), (1, 1), (1, -1)]):
        if row + down < size and 0 <= column + across < size:
            u, v = row * size + column, (row + down) * size + column + across
            length = _tidy(math.dist(points[u], points[v]))
            if not (down and across) or length < math.sqrt(2):
                graph.add_edges_from([(u, v), (v, u)], floor=length)
    return graph


SHAPES = {"grid": _grid, "layered": _layered, "geometric": _geometric}


def _placed(points: list[tuple[float, float]]) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(enumerate({"x": float(x), "y": float(y)} for x, y in points))
    return graph


def _with_incident(usual: Distribution, free_flow: float) -> Distribution:
    delay = INCIDENT_SIZE * free_flow
    slow = gamma(_tidy(usual.mean + delay), usual.sd, _tidy(usual.lowest + delay))
    return mixture([usual, slow], [1 - INCIDENT_PROBABILITY, INCIDENT_PROBABILITY])


def _tidy(number: float) -> float:
    """Keep six digits, so that saved files are easy to read."""
    return float(f"{number:.6g}")
