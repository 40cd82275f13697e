"""The shortest-path files of the 9th DIMACS Implementation Challenge."""

import re
from pathlib import Path

from routing.errors import InputError
from routing.formats import content
from routing.formats.listing import Listing, Options
from routing.formats.nodes import Nodes
from routing.formats.table import Table


def read_dimacs(text: str, path: Path, options: Options) -> Listing:
    """Read a `.gr` file, with the coordinates in the `.co` file beside it."""
    declared = 0
    arcs, lines = [], []
    for number, line in enumerate(text.split("\n"), 1):
        match line.lower().split():
            case ["a", source, target, weight] if source.isdecimal() and target.isdecimal():
                arcs.append((source, target, weight))
                lines.append(number)
            case ["p", "sp", _, count] if not arcs and re.fullmatch(r"\d{1,18}", count):
                declared = int(count)
            case [word, *_] if not word.startswith("c"):  # Neither blank nor a comment
                expected = "'p sp NODES ARCS' or 'a FROM TO WEIGHT'"
                raise InputError(f"line {number}: expected {expected}, not {line!r:.60}")
    if len(arcs) < declared:
        raise InputError(f"the file is cut short: it has {len(arcs)} of its {declared} arcs")
    table = Table.from_rows(["u", "v", "weight"], arcs, lambda row: f"line {lines[row]}")
    sources, targets = (list(table.columns.pop(end)) for end in "uv")
    nodes = _nodes_beside(path)
    return Listing("DIMACS", sources, targets, table, repeats_are_parallel=True, nodes=nodes)


def _nodes_beside(path: Path) -> Nodes:
    file = path.with_name(re.sub(r"\.gr\b", ".co", path.name))
    if file == path or not file.is_file():
        return Nodes()
    with content.blaming(file.name):
        text = content.decode(content.read_bytes(file))
    points = re.findall(r"(?m)^v +(\d+) +(-?\d{1,18}) +(-?\d{1,18}) *$", text)
    # The coordinates are millionths of a degree.
    attributes = {name: {"x": int(x) / 1e6, "y": int(y) / 1e6} for name, x, y in points}
    return Nodes(attributes, in_degrees=True, file=file.name)
