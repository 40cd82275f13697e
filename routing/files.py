"""Write files safely: whole or not at all, and with users' text kept as text."""

import csv
import io
import math
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from routing.errors import InputError

# A spreadsheet evaluates a cell that starts with one of these, unless it is a negative number.
# Apostrophes already in front count too, so that escaping can always be undone.
_FORMULA = re.compile(r"'*(?!-\d+(\.\d+)?\Z)\s*[=+\-@\t\r]")
_IN_WORDS = "\xa0\u202f\u3000\u200c\u200d"  # Spaces and joiners that ordinary spelling needs.


def check_writable(path: str | Path) -> None:
    """Raise if a file could not be written, so that a long run does not end by finding that out."""
    final = Path(path).resolve()
    if final.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    if not final.parent.is_dir():
        raise InputError(f"{path}: there is no folder {Path(path).parent}")
    if not os.access(final.parent, os.W_OK | os.X_OK):
        raise InputError(f"{path}: that folder cannot be written to")


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """Write bytes, or text as UTF-8. If anything fails, the file is left as it was."""
    final = Path(path).resolve()  # Follow a link instead of replacing it.
    draft = final.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could leave the new name on an empty file.
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


def write_rows(path: str | Path, rows: Iterable[Mapping[str, object]]) -> None:
    """Write rows as CSV under their keys. Formulas are escaped; None and NaN are left empty."""
    rows = list(rows)
    header = list(dict.fromkeys(key for row in rows for key in row))
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(map(_cell, header))
    writer.writerows([_cell(row.get(key)) for key in header] for row in rows)
    text = file.getvalue()
    write_atomically(path, text if text.isascii() else f"\ufeff{text}")  # Tells Excel it is UTF-8.


def is_missing(value: object) -> bool:
    """Say whether a value stands for no measurement: None or NaN."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def printable(text: object) -> str:
    """Spell out control characters, so that a name can neither hide nor drive a terminal."""
    return "".join(c if c.isprintable() or c in _IN_WORDS else repr(c)[1:-1] for c in str(text))


def escape_formula(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would evaluate."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if is_missing(value):
        return None
    return value if isinstance(value, int | float) else escape_formula(str(value))
