"""Write files safely: whole or not at all, and with users' text kept as text."""

import re
import secrets
import shutil
from pathlib import Path

# A spreadsheet evaluates a cell that starts with one of these, unless it is a negative number.
# Apostrophes already in front count too, so that escaping can always be undone.
_FORMULA = re.compile(r"'*(?!-\d+(\.\d+)?\Z)\s*[=+\-@\t\r]")


def write_atomically(path: str | Path, text: str) -> None:
    """Write UTF-8 text. If anything fails, the file is left as it was."""
    final = Path(path).resolve()  # Follow a link instead of replacing it.
    draft = final.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(text.encode())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


def escape_formula(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would evaluate."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
