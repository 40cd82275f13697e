"""Find the table in rows of cells: below any title, and without the empty rows."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from routing.errors import InputError
from routing.formats import columns
from routing.formats.cells import as_text, looks_like_cost
from routing.formats.table import Table

TITLE_ROWS = 100  # The header is looked for in this many rows.

Row = Sequence[Any]
HeaderTest = Callable[[list[str]], bool]


def is_edge_header(names: list[str]) -> bool:
    """Tell whether a row names the columns of a table of edges."""
    # "start end 5" is an edge, but "from to 7 8 9" heads costs by the hour.
    is_edge = len(names) == 3 and looks_like_cost(names[2])
    return not is_edge and columns.find_ends(names) is not None


def is_node_header(names: list[str]) -> bool:
    """Tell whether a row names the columns of a table of nodes."""
    return len(names) > 1 and columns.find(names, *columns.NODE) is not None


def texts(row: Row) -> list[str]:
    """Return a row as text, without the blanks at its end."""
    cells = list(map(as_text, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_header(rows: Sequence[Row], is_header: HeaderTest) -> int | None:
    """Return the index of the header, if there is one."""
    widths_above = set()
    for index, row in enumerate(rows[:TITLE_ROWS]):
        names = texts(row)
        # Below rows of its own width, "u v" is one more edge.
        among_edges = len(names) in widths_above and all(len(name) == 1 for name in names)
        if not among_edges and is_header(names):
            return index
        widths_above.add(len(names))
    return None


def is_blank(row: Row) -> bool:
    """Tell whether a row is empty or a comment. "#1" with other cells beside it is a node."""
    first, *others = texts(row) or ["#"]
    if not others:
        return first.startswith(("#", "%", "```"))
    return first.startswith(("# ", "% ")) and not any(map(looks_like_cost, others))


def to_table(
    rows: Sequence[Row],
    header: int | None,
    place: Callable[[int], str],
    separator: str | None = None,
) -> Table:
    """Return the rows below the header. With no header, the columns go by their numbers."""
    first = _first_edge(rows, place) if header is None else header + 1
    kept = [
        index
        for index, row in enumerate(rows[first:], first)
        if (row and str(row[0])[:1].isalnum()) or not is_blank(row)  # Most rows pass at once.
    ]
    body = [rows[index] for index in kept]
    if header is None:
        names = ["source", "target", *map(str, range(3, len(texts(rows[first])) + 1))]
    else:
        names = texts(rows[header])
    if set(map(len, body)) != {len(names)}:
        for index, row in zip(kept, body, strict=True):
            # Between spaces, a short row does not show which of its cells is the blank one.
            if texts(row[len(names) :]) or (separator == " " and 2 < len(row) < len(names)):
                hint = '. Put a cell that holds a comma in "quotes"' if separator == "," else ""
                problem = f"{len(texts(row))} cells, but the table has {len(names)} columns{hint}"
                raise InputError(f"{place(index)}: {problem}")
    return Table.from_rows(names, body, lambda row: place(kept[row]), separator)


def edge_likeness(rows: Sequence[Row]) -> tuple[float, float]:
    """Return the shares of the first rows that look like edges with costs, and without."""
    sample = [texts(row) for row in rows[:TITLE_ROWS] if not is_blank(row)]
    weighted = sum(looks_like_cost(row[2]) or row[2][:1] == "{" for row in sample if row[2:])
    unweighted = sum(len(row) == 2 for row in sample)
    return weighted / (len(sample) or 1), unweighted / (len(sample) or 1)


def _first_edge(rows: Sequence[Row], place: Callable[[int], str]) -> int:
    """Return where a list without a header starts. Only a title of one cell may come before."""
    filled = (index for index, row in enumerate(rows) if not is_blank(row))
    indices = list(islice(filled, TITLE_ROWS))
    if not indices:
        raise InputError("the file holds no edges")
    first = next((index for index in indices if len(texts(rows[index])) > 1), indices[0])
    weighted, unweighted = edge_likeness([rows[first]])
    if not (weighted or (unweighted and edge_likeness(rows)[0] < 0.5)):
        raise InputError(
            f"{place(first)}: {columns.listed(texts(rows[first]))} is neither an edge nor a header "
            "with columns such as source and target, or from and to"
        )
    return first
