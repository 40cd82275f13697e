"""What a file says about its nodes: coordinates, labels, and which may not be passed through."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from routing.formats import columns
from routing.formats.cells import as_flag, as_text
from routing.formats.table import Table


@dataclass
class Nodes:
    """Each node's `x`, `y`, `label` and `through`, where the file gives them."""

    attributes: dict[str, dict[str, Any]] = field(default_factory=dict)
    in_degrees: bool = False  # The file says that x and y are longitude and latitude.
    file: str | None = None  # Set if they come from a second file.

    @classmethod
    def from_table(cls, names: Sequence[str], table: Table, file: str | None = None) -> Self:
        """Read the rows of a table of nodes."""

        def cells(*wanted: str) -> Sequence[Any]:
            name = table.find(*wanted)
            return table.columns[name] if name else [None] * table.size

        degrees = table.find(*columns.LONGITUDE), table.find(*columns.LATITUDE)
        axes = degrees if all(degrees) else (table.find("x", "xcoord"), table.find("y", "ycoord"))
        xs, ys = (_coordinates(table, axis) for axis in axes)
        through = table.convert(as_flag, cells("through"))
        labels, kinds = cells("label", "name"), cells("nodetype")

        attributes: dict[str, dict[str, Any]] = {}
        for row, name in enumerate(names):
            if not name:
                raise table.error(row, "the node has no id")
            node = attributes.setdefault(name, {})
            if math.isfinite(xs[row] + ys[row]):
                node.update(x=xs[row], y=ys[row])
            if label := as_text(labels[row]):
                node["label"] = label
            if through[row] is False or as_text(kinds[row]).casefold() == "centroid":
                node["through"] = False
        return cls(attributes, all(degrees), file)


def _coordinates(table: Table, axis: str | None) -> list[float]:
    """Most routes need no coordinates, so one that is not a number is left out, not refused."""
    return list(map(_coordinate, table.respelled(axis))) if axis else [math.nan] * table.size


def _coordinate(cell: Any) -> float:
    try:
        return float(as_text(cell))
    except ValueError:
        return math.nan
