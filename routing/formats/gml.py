"""GML, as the Topology Zoo, igraph, yEd and networkx save it."""

import re
from pathlib import Path
from typing import Any

import networkx as nx

from routing.errors import InputError
from routing.formats.listing import Listing, Options, graph_listing

# networkx reads 1e-05 as 1 followed by an attribute e, and refuses igraph's Inf and NaN.
# In quotes, they reach the same checks as any other format's numbers.
_MISREAD = re.compile(r'(?i)"[^"]*"|(?<=\s)([-+]?(?:[\d.]++e[-+]?\d+|inf|nan))(?=[\s\]])')


def read_gml(text: str, path: Path, options: Options) -> Listing:
    """Read a GML graph. Nodes go by their ids, since labels may be absent or repeated."""
    text = _MISREAD.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)
    # Many files have parallel edges and do not say so.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    try:
        graph = nx.parse_gml([line.strip() or " " for line in text.split("\n")], label=None)
    except RecursionError:
        raise InputError("the GML is nested too deeply") from None
    except (nx.NetworkXError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"the GML is cut short or damaged: {error!s:.200}") from None
    edges = [(u, v, {**data, "key": key}) for u, v, key, data in graph.edges(keys=True, data=True)]
    nodes = [(name, _position(data) | data) for name, data in graph.nodes(data=True)]
    return graph_listing("GML", edges, nodes, graph.is_directed(), graph.graph)


def _position(node: dict[str, Any]) -> dict[str, Any]:
    drawing = node.get("graphics")
    return {axis: drawing.get(axis) for axis in "xy"} if isinstance(drawing, dict) else {}
