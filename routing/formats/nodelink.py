"""Node-link JSON, with its edges under "edges" or "links", and plain JSON lists of edges."""

import json
import math
from pathlib import Path
from typing import Any

from routing.errors import InputError
from routing.formats import columns
from routing.formats.cells import as_flag, as_text
from routing.formats.listing import Listing, Options, graph_listing
from routing.formats.table import Table
from routing.formats.tables import table_listing


def read_json(text: str, path: Path, options: Options) -> Listing:
    """Read a JSON graph. `node_link_graph` is not used, as it merges undeclared parallel edges."""
    document = _parse(text)
    if isinstance(document, list):
        table = Table.from_records(_objects(document, "the list"), lambda row: f"item {row + 1}")
        return table_listing("JSON table", table, path, options)

    names = [name for name in ("edges", "links") if document.get(name)]
    if len(names) != 1:
        raise InputError('node-link JSON must have a list of edges under "edges" or "links"')
    links = _objects(document[names[0]], f'"{names[0]}"')
    source, target = columns.find_ends(links[0]) or ("source", "target")
    edges = [(link.pop(source, None), link.pop(target, None), link) for link in links]

    listed = document.get("nodes") or []
    if isinstance(listed, list):
        listed = [node if isinstance(node, dict) else {"id": node} for node in listed]
    nodes = [(node.get("id", at), node) for at, node in enumerate(_objects(listed, '"nodes"'))]
    if any("id" not in node for _, node in nodes) and all(type(e[0]) is str for e in edges):
        nodes = [(node.get("id", node.get("name")), node) for _, node in nodes]
    if _by_position(edges, [name for name, _ in nodes]):
        edges = [(nodes[u][0], nodes[v][0], link) for u, v, link in edges]

    about = document["graph"] if isinstance(document.get("graph"), dict) else {}
    directed = bool(as_flag(document.get("directed")))
    return graph_listing("node-link JSON", edges, nodes, directed, about)


def _parse(text: str) -> Any:
    try:
        return json.loads(text, parse_float=_finite_or_text)
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"the JSON is cut short or damaged: {error!s:.200}") from None


def _finite_or_text(text: str) -> float | str:
    """Leave 1e999 as text, to be refused. As infinity it would close the edge."""
    return number if math.isfinite(number := float(text)) else text


def _objects(items: Any, what: str) -> list[dict[str, Any]]:
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise InputError(f"{what} must be a list of objects")
    return items


def _by_position(edges: list[tuple[Any, Any, Any]], names: list[Any]) -> bool:
    """Tell whether edges give their ends by position among the nodes, as D3 and networkx 1 did."""
    ends = [end for edge in edges for end in edge[:2]]
    if not all(type(end) is int and 0 <= end < len(names) for end in ends):
        return False
    return not set(map(str, ends)) <= set(map(as_text, names))
