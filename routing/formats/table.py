"""Named columns of cells that remember where in the file each row stood."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from routing.errors import InputError
from routing.formats import columns, decimals
from routing.formats.cells import as_number, as_text, plain_amounts

MOST_ROWS = 20_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 200_000_000

Value = TypeVar("Value")


@dataclass
class Table:
    """The edges or the nodes of a file, in any format."""

    columns: dict[str, Sequence[Any]]
    size: int
    place: Callable[[int], str]  # Names a row in a message: "line 12".
    separator: str | None = None

    @classmethod
    def from_rows(
        cls,
        header: Sequence[str],
        rows: Sequence[Sequence[Any]],
        place: Callable[[int], str],
        separator: str | None = None,
    ) -> Self:
        """Make a table from rows. Short ones end in blanks; cells past the header are dropped."""
        check_shape(len(rows), len(header))
        if min(map(len, rows), default=0) < len(header):
            rows = [[*row, *[""] * (len(header) - len(row))] for row in rows]
        named: dict[str, Sequence[Any]] = {}
        for index, name in enumerate(header):
            unique = f"{name} (column {index + 1})" if name in named else name
            named[unique] = [row[index] for row in rows]
        return cls(named, len(rows), place, separator)

    @classmethod
    def from_records(
        cls, records: Sequence[Mapping[str, Any]], place: Callable[[int], str]
    ) -> Self:
        """Make a table from one dictionary of attributes per row."""
        names = dict.fromkeys(name for record in records for name in record)
        check_shape(len(records), len(names))
        named = {name: [record.get(name) for record in records] for name in names}
        return cls(dict(named), len(records), place)

    def filled(self) -> list[str]:
        """Return the names of the columns that are not empty."""
        return [name for name, cells in self.columns.items() if any(map(as_text, cells))]

    def find(self, *wanted: str) -> str | None:
        """Return the column that goes by the earliest of the wanted names and is not empty."""
        named = (name for name in self.columns if columns.bare(name) in wanted)
        return columns.find([n for n in named if any(map(as_text, self.columns[n]))], *wanted)

    def convert(self, function: Callable[..., Value], *cells: Sequence[Any]) -> list[Value]:
        """Call a function on each row of some columns, and name the row in any error."""
        values: list[Value] = []
        try:
            values.extend(map(function, *cells))
        except InputError as error:
            raise self.error(len(values), error) from None
        return values

    def respelled(self, name: str) -> Sequence[Any]:
        """Return a column with its numbers spelled as Python spells them."""
        cells = self.columns[name]
        if not decimals.needs_respelling(cells, self.separator):
            return cells
        mark = decimals.decimal_mark(cells, self.columns.values(), self.separator)
        return self.convert(lambda cell: decimals.respell(cell, mark), cells)

    def numbers(self, name: str | None) -> list[float | None]:
        """Return a column as floats, with None where a cell or the whole column is missing."""
        if name is None:
            return [None] * self.size
        cells = self.respelled(name)
        numbers: list[Any] | None = plain_amounts(cells)
        return numbers or self.convert(as_number, cells)

    def error(self, row: int, problem: object) -> InputError:
        """Return an error that names a row."""
        return InputError(f"{self.place(row)}: {problem}")


def check_shape(rows: int, width: int) -> None:
    """Refuse a table that is larger than the limits, before it takes up the memory."""
    if rows > MOST_ROWS or width > MOST_COLUMNS or rows * width > MOST_CELLS:
        raise InputError(
            f"a table may have at most {MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns "
            f"and {MOST_CELLS:,} cells"
        )
