"""Turn a listing's rows into a networkx graph."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any

import networkx as nx

from routing.errors import InputError
from routing.formats.cells import as_flag, as_text
from routing.formats.listing import Listing, Options, Weights
from routing.formats.repeats import Edges, Repeats, link_ids
from routing.formats.weights import choose_weights, to_costs
from routing.network.costs import DAYS, measurements


@dataclass(frozen=True)
class Reading:
    """A graph, and how its file was understood."""

    graph: nx.Graph
    format: str
    weight: str
    rows: int
    two_way_rows: int
    measured: bool  # Rows that repeat an edge were taken as measurements.
    dropped: list[str]  # Where the rows without a cost are
    node_file: str | None


def build(listing: Listing, options: Options) -> Reading:
    """Return the graph that a listing describes."""
    table = listing.attributes
    if not table.size:
        raise InputError("the file holds no edges")
    weights = choose_weights(listing, options.weight)
    two_way = [True] * table.size if options.undirected else _two_way(listing)
    repeats = Repeats(listing, options, two_way)

    edges = _edges(listing, weights, None if repeats.are_samples else options.cv, options.missing)
    dropped = [table.place(row) for row, edge in enumerate(edges) if edge is None]
    if len(dropped) == table.size:
        raise InputError("no edge has a weight")
    repeats.settle(edges)

    return Reading(
        _graph(listing, edges, two_way),
        listing.format,
        weights.origin,
        table.size,
        sum(two_way),
        repeats.are_samples,
        dropped,
        listing.nodes.file,
    )


def _two_way(listing: Listing) -> list[bool]:
    """Mark the rows that run both ways."""
    table, usual = listing.attributes, not listing.directed
    name = table.find("directed", "undirected", "bidirectional", "twoway")
    if name is None and (kind := table.find("type")):  # Gephi's name for it
        kinds = {as_text(cell).casefold() for cell in table.columns[kind]}
        name = kind if kinds <= {"directed", "undirected", ""} else None
    if name is None:
        return [usual] * table.size
    true_is_two_way = name not in (table.find("directed"), table.find("type"))
    flags = table.convert(as_flag, table.columns[name])
    return [usual if flag is None else flag == true_is_two_way for flag in flags]


def _edges(listing: Listing, weights: Weights, cv: float | None, missing: str | None) -> Edges:
    table = listing.attributes
    costs = to_costs(weights, table, cv, drop=missing == "drop")
    edges: Edges = [None if cost is None else {"weight": cost} for cost in costs]
    for edge, floor in zip(edges, weights.floors or (), strict=False):
        if edge and floor is not None:
            edge["floor"] = floor
    if DAYS in table.columns:
        table.convert(_restore_days, edges, table.columns[DAYS])
    return edges


def _restore_days(edge: dict[str, Any] | None, saved: Any) -> None:
    """Give an edge back the days that `save` wrote beside its measurements."""
    if edge and saved and getattr(edge["weight"], "name", None) == "empirical":
        with suppress(ValueError, RecursionError):
            saved = json.loads(saved) if isinstance(saved, str) else saved
        if not isinstance(saved, list):
            raise InputError(f"{DAYS} must be a list of days")
        edge[DAYS] = tuple(map(as_text, saved))
        measurements(edge)


def _graph(listing: Listing, edges: Edges, two_way: list[bool]) -> nx.Graph:
    directed = not all(two_way)
    sources, targets, rows = listing.sources, listing.targets, [*range(len(edges))]
    if directed:  # A two-way row among one-way rows becomes two edges.
        back = [row for row in compress(rows, two_way) if sources[row] != targets[row]]
        sources, targets = (
            sources + [targets[r] for r in back],
            targets + [sources[r] for r in back],
        )
        edges, rows = edges + [edges[row] for row in back], rows + back

    graph = _with_nodes(nx.DiGraph() if directed else nx.Graph(), listing)
    graph.add_edges_from(compress(zip(sources, targets, edges, strict=True), edges))
    if graph.number_of_edges() < len(edges) - edges.count(None):
        graph = _with_nodes(nx.MultiDiGraph() if directed else nx.MultiGraph(), listing)
        keys = list(map(_key, link_ids(listing.attributes)))
        for u, v, edge, row in zip(sources, targets, edges, rows, strict=True):
            if edge:
                taken = keys[row] is not None and graph.has_edge(u, v, keys[row])
                graph.add_edge(u, v, None if taken else keys[row], **edge)
    if None in edges:  # The ends of a dropped edge still exist: there is just no route to them.
        graph.add_nodes_from(sources + targets)

    if name := as_text(listing.about.get("name")):
        graph.graph["name"] = name
    for end in ("source", "target"):
        if (node := as_text(listing.about.get(end))) in graph:
            graph.graph[end] = node
    return graph


def _with_nodes(graph: nx.Graph, listing: Listing) -> nx.Graph:
    graph.add_nodes_from(listing.nodes.attributes.items())
    return graph


def _key(link_id: str) -> int | str | None:
    """networkx numbers parallel edges with integers, so ids that are integers stay integers."""
    return int(link_id) if re.fullmatch("0|[1-9][0-9]{0,17}", link_id) else link_id or None
