"""Respell numbers written with a decimal comma or with thousands separators."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from routing.errors import InputError

_GAP = " '\u2019\xa0\u202f"
_STYLES = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d?\d?([{_GAP}{other}]\d{{3}})+)"
        rf"([{mark}]\d+)?([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_UNUSUAL = re.compile(rf"\d[,{_GAP}]\d")


def needs_respelling(cells: Sequence[Any], separator: str | None) -> bool:
    """Tell, quickly, whether a column may hold a number that `float` would refuse or misread."""
    text = "\n".join([cell for cell in cells if type(cell) is str and "(" not in cell])
    if separator == ";" and "." in text:
        return True
    return any(mark in text for mark in "," + _GAP) and bool(_UNUSUAL.search(text))


def decimal_mark(
    cells: Sequence[Any], neighbours: Iterable[Sequence[Any]], separator: str | None
) -> str | None:
    """Return the mark by which to read a column's 1,234 or 1.234, or None if nothing tells."""
    shown = _marks_shown(cells) or set().union(*map(_marks_shown, neighbours))
    if shown:
        return shown.pop() if len(shown) == 1 else None
    if separator != ";":
        return None
    # Semicolons go with decimal commas. Points alone could only be thousands beside small numbers.
    texts = [cell.strip() for cell in cells if type(cell) is str]
    if not any("." in text for text in texts):
        return ","
    return None if any(text.isdigit() or "," in text for text in texts) else "."


def respell(cell: Any, mark: str | None) -> Any:
    """Return a number as Python spells it, and any other cell as it is."""
    readings = _readings(cell)
    if len(readings) > 1:
        if mark is None:
            raise InputError(
                f"{cell!r:.40} could be {' or '.join(readings.values())}; "
                "save the file with decimal points and no thousands separators"
            )
        return readings[mark]
    return next(iter(readings.values()), cell)


def _marks_shown(cells: Sequence[Any]) -> set[str]:
    """Return the decimal marks of those cells that can be read in one way only."""
    return {mark for found in map(_readings, cells) if len(found) == 1 for mark in found} - {""}


def _readings(cell: Any) -> dict[str, str]:
    """Return what a cell means under each decimal mark that suits it ('' if it has no mark)."""
    if type(cell) is not str:
        return {}
    text = cell.strip()
    readings = {
        mark: re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", ".")
        for mark, style in _STYLES.items()
        if style.fullmatch(text)
    }
    return {"": readings["."]} if len(readings) > len(set(readings.values())) else readings
