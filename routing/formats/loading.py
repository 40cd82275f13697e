"""Load a network from a CSV table or node-link JSON."""

import csv
import json
from importlib import resources
from pathlib import Path
from typing import Any

import networkx as nx

from routing.errors import InputError
from routing.network.costs import edge_cost
from routing.network.distributions import empirical, gamma


def load(
    path: str | Path,
    *,
    weight: str | None = None,
    cv: float | None = None,
    undirected: bool = False,
    repeats: str | None = None,
    missing: str | None = None,
    flows: str | Path | None = None,
) -> nx.Graph:
    """Read a network file, or a bundled network by name."""
    file = Path(path)
    if not file.is_file():
        file = Path(str(resources.files("routing.networks") / f"{path}.json"))
    if not file.is_file():
        raise InputError(f"{path}: no such file")
    text = file.read_text(encoding="utf-8-sig")
    graph = nx.Graph() if undirected else nx.DiGraph()
    if text.startswith("{"):
        document = json.loads(text)
        graph.graph.update(document["graph"])
        graph.add_nodes_from((node.pop("id"), node) for node in document["nodes"])
        rows = document["edges"]
    else:
        rows = list(csv.DictReader(text.splitlines()))
    measured: dict[Any, list[Any]] = {}
    for line, row in enumerate(rows, 2):
        try:
            floor = float(row.get("floor") or 0)
            if "sd" in row:
                row["weight"] = gamma(float(row["mean"]), float(row["sd"]), floor)
            cost = edge_cost(
                row[weight or ("weight" if "weight" in row else [*row][-1])], floor, cv
            )
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        if "day" in row or "date" in row or repeats == "samples":
            measured.setdefault((row["source"], row["target"]), []).append(cost)
        graph.add_edge(row["source"], row["target"], weight=cost)
        if "floor" in row:
            graph.edges[row["source"], row["target"]]["floor"] = floor
    for edge, values in measured.items():
        graph.edges[edge]["weight"] = empirical(values)
    return graph
