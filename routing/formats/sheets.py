"""Tables in binary files: Excel workbooks and Parquet."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any

from routing.errors import InputError
from routing.formats import columns, grids
from routing.formats.content import check_size
from routing.formats.table import Table, check_shape

_MOST_ROWS = 2**20  # Excel has no more, and openpyxl would fill the gap up to any row number.

Sheets = dict[str, list[grids.Row]]


def read_workbook(data: bytes) -> Sheets:
    """Return the rows of each sheet that has any. A formula counts as its last saved value."""
    import openpyxl

    sheets: Sheets = {}
    with _library_errors("an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
            if "[Content_Types].xml" not in archive.namelist():
                raise InputError("this zip archive is not an xlsx workbook; unpack it first")
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
            rows = sheets[sheet.title] = []
            for row in sheet.values:
                if len(rows) == _MOST_ROWS:
                    raise InputError(f"a sheet may have at most {_MOST_ROWS:,} rows")
                check_shape(len(rows), len(row))
                rows.append(["" if cell is None else _plain(cell) for cell in row])
    return {title: rows for title, rows in sheets.items() if not all(map(grids.is_blank, rows))}


def sheet_with(sheets: Sheets, is_header: grids.HeaderTest) -> Table | None:
    """Return the table of the one sheet that has such a header, if any has."""
    headers = {title: grids.find_header(rows, is_header) for title, rows in sheets.items()}
    titles = [title for title, header in headers.items() if header is not None]
    if len(titles) > 1:
        raise InputError(
            f"the sheets {columns.listed(titles)} hold the same kind of table; keep one"
        )
    if not titles:
        return None
    return grids.to_table(sheets[titles[0]], headers[titles[0]], partial(_place, titles[0]))


def headerless_sheet(sheets: Sheets) -> Table:
    """Return the first sheet as a list of edges without a header."""
    title, rows = next(iter(sheets.items()), ("", []))
    return grids.to_table(rows, None, partial(_place, title))


def read_parquet(data: bytes) -> Table:
    """Return the table in a Parquet file."""
    import pyarrow.parquet

    with _library_errors("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups))
        table = file.read(use_threads=False)
        named = {name: _cells(table[name]) for name in table.column_names}
    return Table(dict(named), table.num_rows, lambda row: f"row {row + 1}")


def _cells(column: Any) -> list[Any]:
    from pyarrow import types

    if types.is_duration(column.type):
        return list(map(_plain, column.cast("duration[us]", safe=False).to_pylist()))
    as_text = types.is_temporal(column.type) or types.is_decimal(column.type)
    return (column.cast("string") if as_text else column).to_pylist()


def _plain(cell: Any) -> Any:
    return cell.total_seconds() if isinstance(cell, timedelta) else cell


def _place(title: str, row: int) -> str:
    return f"sheet {title!r}, row {row + 1}"


@contextmanager
def _library_errors(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # These libraries meet damage with errors of every type.
        raise InputError(f"{kind} that is cut short or damaged ({error!s:.200})") from None
