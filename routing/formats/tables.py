"""Tables of edges, however they are stored, with GMNS links and the table of nodes beside them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from routing.errors import InputError
from routing.files import unescape_formula
from routing.formats import columns, content, gmns, grids, sheets
from routing.formats.cells import as_text, is_missing
from routing.formats.delimited import SEPARATORS, read_delimited
from routing.formats.listing import Listing, Options
from routing.formats.nodes import Nodes
from routing.formats.table import Table

_WHOLE_FLOAT = re.compile(r"\d+\.0")
# An item of a printed dictionary: its value is quoted, a NumPy scalar, or else as printed.
_ITEM = re.compile(r"""'(\w+)': (?:'([^']*)'|"([^"]*)"|np\.\w+\(([^()]*)\)|(.*?)(?=, '|\}\s*$))""")


def read_text_table(text: str, path: Path, options: Options) -> Listing:
    """Read CSV, TSV or an edge list."""
    table = _spread_dictionaries(read_delimited(text, grids.is_edge_header))
    separators = SEPARATORS[table.separator or ","]
    return table_listing(f"table, separated by {separators}", table, path, options)


def read_xlsx(data: bytes, path: Path, options: Options) -> Listing:
    """Read the sheet of a workbook that holds edges."""
    book = sheets.read_workbook(data)
    table = sheets.sheet_with(book, grids.is_edge_header) or sheets.headerless_sheet(book)
    return table_listing("xlsx workbook", table, path, options, book)


def read_parquet(data: bytes, path: Path, options: Options) -> Listing:
    """Read a Parquet table."""
    return table_listing("Parquet table", sheets.read_parquet(data), path, options)


def table_listing(
    format: str, table: Table, path: Path, options: Options, book: sheets.Sheets | None = None
) -> Listing:
    """Take the ends of the edges out of a table; its other columns are their attributes."""
    ends = columns.find_ends(table.filled()) or columns.find_ends(table.columns)
    if ends is None:
        names = columns.listed(table.columns)
        raise InputError(f"found no columns such as source and target among {names}")
    is_gmns = gmns.is_link_table(ends)
    sources, targets = _node_names(*map(table.columns.pop, ends))
    if is_gmns or any(all(map(str.isdigit, nodes)) for nodes in (sources, targets)):
        sources, targets = _as_integers(sources), _as_integers(targets)
    for end, nodes in zip(ends, (sources, targets), strict=True):
        if not all(nodes):
            raise table.error(nodes.index(""), f"the node in the column {end!r} is missing")
    _refuse_totals(table, sources, targets)
    if table.find("reversecost") and table.find("cost"):
        sources, targets, table = _both_directions(sources, targets, table)

    listing = Listing(f"GMNS {format}" if is_gmns else format, sources, targets, table)
    if is_gmns and options.weight is None:
        listing.weights = gmns.free_flow_times(table)
    if is_gmns or (options.weight or "").casefold() == "distance":
        listing.nodes = _nodes_in(book or {}) or _nodes_beside(path) or Nodes()
    return listing


def _both_directions(
    sources: list[str], targets: list[str], table: Table
) -> tuple[list[str], list[str], Table]:
    """Give each way of a pgRouting row a row of its own. A negative cost means no such way."""
    forward, backward = str(table.find("cost")), str(table.find("reversecost"))
    ways: list[tuple[Any, ...]] = [
        (row, ends[0][row], ends[1][row], cost)
        for name, ends in ((forward, (sources, targets)), (backward, (targets, sources)))
        for row, cost in enumerate(table.respelled(name))
        if not as_text(cost).startswith("-") and not (name == backward and is_missing(cost))
    ]
    rows, tails, heads, costs = ([way[part] for way in ways] for part in range(4))
    others = (name for name in table.columns if name != backward)
    cells = {name: [table.columns[name][row] for row in rows] for name in others} | {forward: costs}
    return (
        tails,
        heads,
        Table(dict(cells), len(rows), lambda way: table.place(rows[way]), table.separator),
    )


def _node_names(*cells: Sequence[Any]) -> list[list[str]]:
    """Return columns of node names. Each name is tidied once, and then shared by all its rows."""
    tidy = cache(_node_name)
    return [
        list(map(tidy, column if set(map(type, column)) == {str} else map(as_text, column)))
        for column in cells
    ]


def _as_integers(names: list[str]) -> list[str]:
    """Undo a data frame's turning a whole column of integers into 1.0, 2.0 and so on."""
    all_floats = all(map(_WHOLE_FLOAT.fullmatch, names))
    return [name.removesuffix(".0") for name in names] if all_floats else names


def _node_name(cell: str) -> str:
    return unescape_formula(unicodedata.normalize("NFC", cell.strip()))


def _refuse_totals(table: Table, sources: list[str], targets: list[str]) -> None:
    """Where nodes are numbers, a spreadsheet's row of sums would pass for an edge."""
    is_labelled = table.size > 1 and columns.bare(sources[-1]) in ("total", "grandtotal", "sum")
    if is_labelled and all(map(str.isdigit, sources[:-1] + targets)):
        raise table.error(table.size - 1, "this is a row of totals, not an edge; remove it")


def _spread_dictionaries(table: Table) -> Table:
    """Read the attributes of networkx's own edge lists: `a b {'weight': 3}`."""
    cells = table.columns.get("3")
    if cells and len(table.columns) == 3 and cells[0].startswith("{"):
        records = table.convert(_dictionary, table.columns.pop("3"))
        table.columns = Table.from_records(records, table.place).columns | table.columns
    return table


def _dictionary(cell: str) -> dict[str, str]:
    if not cell.rstrip().endswith("}"):
        raise InputError(f"{cell!r:.60} is not a whole dictionary of attributes")
    return {name: "".join(spellings) for name, *spellings in _ITEM.findall(cell)}


def _nodes_in(book: sheets.Sheets) -> Nodes | None:
    named = {title: rows for title, rows in book.items() if "node" in title.casefold()}
    table = sheets.sheet_with(named, grids.is_node_header)
    return _nodes(table, "a sheet of the workbook") if table else None


def _nodes_beside(path: Path) -> Nodes | None:
    stem = path.name.lower().removesuffix(".gz").rsplit(".", 1)[0]
    twin = re.sub("link|edge", "node", stem)
    stems = [name for name in (twin, "node", "nodes") if name != stem]
    file = content.find_file(path.parent, stems, path.suffix)
    return _read_nodes(file) if file else None


def _read_nodes(file: Path) -> Nodes:
    """Read a table of nodes from a file of its own."""
    with content.blaming(file.name):
        data = content.read_bytes(file)
        table: Table | None
        match content.binary_format(data):
            case "xlsx":
                table = sheets.sheet_with(sheets.read_workbook(data), grids.is_node_header)
            case "Parquet":
                table = sheets.read_parquet(data)
            case _:
                table = read_delimited(content.decode(data), grids.is_node_header)
        return _nodes(table, file.name)


def _nodes(table: Table | None, file: str) -> Nodes:
    name = table.find("nodeid", *columns.NODE) if table else None
    if table is None or name is None:
        raise InputError("found no column of nodes, such as node_id")
    [names] = _node_names(table.columns.pop(name))
    return Nodes.from_table(_as_integers(names), table, file)
