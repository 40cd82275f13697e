"""Write to the terminal. Users' text is shown as text: never as markup or control codes."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

from routing.files import printable


def say(*lines: str) -> None:
    """Print lines on standard output."""
    for line in lines:
        _write(printable(line))


def complain(message: str) -> None:
    """Print a message on standard error, which `--json` leaves free."""
    _write("\n".join(map(printable, message.split("\n"))), err=True)


def say_json(document: Any) -> None:
    """Print one strict JSON object: a number that is not finite becomes null."""
    _write(json.dumps(_finite(document), allow_nan=False, default=str))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns: the first to the left, the others to the right."""
    cells = [[printable(cell) for cell in row] for row in (headings, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *values in cells:
        say("  ".join([name.ljust(first), *map(str.rjust, values, widths)]).rstrip())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, str], None]]:
    """Yield a function that shows the share done and a remark, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda share, remark: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    remark_column = TextColumn("{task.description}", markup=False)
    columns = (TextColumn(label), BarColumn(), TimeElapsedColumn(), remark_column)
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, remark: bar.update(task, completed=share, description=remark)


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so, once, if numba has to compile rather than load its cache."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, _: event.Event) -> None:
            if not self.given:
                self.given = True
                complain("Compiling for this machine. Only the first run waits for this.")

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield


def _write(text: str, err: bool = False) -> None:
    try:
        typer.echo(text, err=err)
    except BrokenPipeError:  # The reader has seen enough, as `head` does. Files are still due.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
