"""GraphML, as OSMnx, the Topology Zoo, yEd and networkx save it."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import networkx as nx
from networkx.readwrite.graphml import GraphMLReader

from routing.errors import InputError
from routing.formats.listing import Listing, Options, graph_listing


def read_graphml(text: str, path: Path, options: Options) -> Listing:
    """Read the graph in a GraphML document.

    networkx decodes the attributes, but does not build the graph: it would merge edges that share
    an id, skip default values and refuse a mix of directions.
    """
    root = _parse(text)
    namespace = root.tag.removesuffix("graphml")
    graphs = root.findall(f"{namespace}graph")
    if len(graphs) != 1:
        raise InputError(f"the document must hold one graph, not {len(graphs)}")
    if root.find(f".//{namespace}hyperedge") is not None:
        raise InputError("hyperedges are not supported")

    for key in root.findall(f"{namespace}key"):  # Values stay text until we know which matter.
        key.attrib = {"attr.name": key.get("id", ""), **key.attrib, "attr.type": "string"}
    reader = GraphMLReader()
    reader.NS_GRAPHML = namespace.strip("{}")
    keys, defaults = reader.find_graphml_keys(root)

    def attributes(kind: str) -> list[tuple[dict[str, str], dict[str, Any]]]:
        usual = {
            keys[key]["name"]: value
            for key, value in defaults.items()
            if keys[key]["for"] in (kind, "all", None)
        }
        return [
            (element.attrib, usual | reader.decode_data_elements(keys, element))
            for element in root.iter(namespace + kind)
        ]

    try:
        (tag, about), *_ = attributes("graph")
        nodes = [(tag.get("id"), data) for tag, data in attributes("node")]
        edges = [_edge(tag, data) for tag, data in attributes("edge")]
    except nx.NetworkXError as error:
        raise InputError(f"{error!s:.200}") from None
    directed = tag.get("edgedefault", "").strip().lower() == "directed"
    return graph_listing("GraphML", edges, nodes, directed, about)


def _parse(text: str) -> ElementTree.Element:
    if "<!ENTITY" in text:
        raise InputError("XML entity declarations are refused: they can expand without limit")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"the XML is cut short or damaged: {error}") from None
    if (kind := root.tag.rpartition("}")[2]) != "graphml":
        raise InputError(f"this is XML, but {kind!r:.40} and not GraphML")
    return root


def _edge(tag: dict[str, str], data: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    if "id" in tag:
        data["key"] = tag["id"]
    if "directed" in tag:
        data["directed"] = tag["directed"]
    return tag.get("source"), tag.get("target"), data
