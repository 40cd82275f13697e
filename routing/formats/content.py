"""Open a file and tell its format from what it holds, whatever its extension."""

import bz2
import gzip
import lzma
import math
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer

from routing.errors import InputError

LARGEST_FILE = 10**9  # bytes, once unpacked

_PACKINGS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# In order of preference. Names and numbers are too little language for the library to rank code
# pages by: it takes a short German table for Chinese, and valid UTF-8 for Windows text.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]

_SIGNS = {
    "TNTP": r"(?im)^[ \t]*(<(NUMBER OF \w+|FIRST THRU NODE|END OF METADATA)>|~\s*init.node)",
    "GraphML": r"(?m)\A\s*<([?!]|\w+ xmlns)|^[ \t]*<(\w+:)?graphml[\s>]",
    "JSON": r"""(?m)\A\s*(\{\s*(["'}]|\Z)|\[\s*([][{"]|\Z))|^\{\s*"\w+"\s*:""",
    "GML": r"(?m)^([ \t]*|Creator .*)graph\s*\[",
    "DIMACS": r"(?im)^[ \t]*p[ \t]+(sp|max|min|edge|tw)([ \t]+\d+){2}[ \t]*$|\A(a( \d+){3}\n){2}",
    "Matrix Market": r"\A%%MatrixMarket",
    "Pajek": r"(?im)^\*vertices\b",
    "Graphviz": r"(?im)^[ \t]*(strict +)?(di)?graph( +(\w+|\".*\"))?\s*\{",
}


def read_bytes(path: Path) -> bytes:
    """Return a file's bytes, unpacked if it is compressed."""
    check_size(path.stat().st_size)
    with path.open("rb") as file:
        start = file.peek(8)
        unpack = next((how for sign, how in _PACKINGS.items() if start.startswith(sign)), None)
        stream = unpack(file) if unpack else file
        blocks, size = [], 0
        try:
            while block := stream.read(2**24):
                blocks.append(block)
                check_size(size := size + len(block))
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"the file is cut short or damaged ({error})") from None
    return b"".join(blocks)


def check_size(size: int) -> None:
    """Refuse a file that unpacks to more than the limit."""
    if size > LARGEST_FILE:
        raise InputError(f"a file may hold at most {LARGEST_FILE:,} bytes, once unpacked")


def binary_format(data: bytes) -> str | None:
    """Return the name of the binary table format that the bytes are in, if any."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old .xls or an encrypted workbook; save it as .xlsx or CSV")
    return {b"PK\x03\x04": "xlsx", b"PAR1": "Parquet"}.get(data[:4])


def decode(data: bytes) -> str:
    """Return the text, with one kind of line end and one spelling of each accented letter."""
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError("this is a binary file, or text in an unknown encoding; save it as UTF-8")
    text = str(match).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"line {line} holds a NUL byte, so the file is binary or damaged")
    if not text.strip():
        raise InputError("the file is empty")
    return unicodedata.normalize("NFC", text)


def text_format(text: str) -> str:
    """Return the name of the format that the text is in: 'table' if no other."""
    start = text[:20_000]
    return next((name for name, sign in _SIGNS.items() if re.search(sign, start)), "table")


def find_file(folder: Path, stems: Iterable[str], suffix: str = "") -> Path | None:
    """Find a file by the first of some names, in any letter case, with this or a usual suffix."""
    files = {file.name.lower(): file for file in sorted(folder.iterdir()) if file.is_file()}
    suffixes = (suffix, ".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".tntp")
    names = (f"{stem}{end}{gz}".lower() for stem in stems for end in suffixes for gz in ("", ".gz"))
    return next((files[name] for name in names if name in files), None)


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before any error that arises there."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from None
