"""Rows that repeat an edge: measurements of it, parallel edges, or a question for the user."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import compress
from typing import Any

from routing.formats import columns
from routing.formats.cells import as_day, as_text
from routing.formats.listing import Listing, Options
from routing.formats.table import Table
from routing.network.costs import DAYS
from routing.network.distributions import empirical

Edges = list[dict[str, Any] | None]  # Each row's attributes, or None if it is no edge of its own


def link_ids(table: Table) -> list[str]:
    """Return each row's key or link id, which is blank if it has none."""
    name = table.find(*columns.KEY)
    return list(map(as_text, table.columns[name])) if name else [""] * table.size


class Repeats:
    """Decides what a listing's repeated rows mean, and merges those that are one edge."""

    def __init__(self, listing: Listing, options: Options, two_way: list[bool]) -> None:
        self.listing, self.table = listing, listing.attributes
        self.pairs: list[Hashable] = list(zip(listing.sources, listing.targets, strict=True))
        for row in compress(range(self.table.size), two_way):
            self.pairs[row] = frozenset((listing.sources[row], listing.targets[row]))
        self.meaning: str | None = "parallel"
        self.mirrored = False
        if not _repeats(self.pairs):
            return

        self.mirrored = options.undirected and listing.directed and not options.repeats
        if not listing.repeats_are_parallel:
            self.ids, self.day = link_ids(self.table), self.table.find(*columns.DAY)
            # Ids that differ on every row may be those of links or of measurements.
            rows = list(zip(listing.sources, listing.targets, self.ids, strict=True))
            self.own_ids = any(self.ids) and not _repeats(rows)
            implied = {(True, False): "samples", (False, True): "parallel"}
            self.meaning = options.repeats or implied.get((bool(self.day), self.own_ids))

    @property
    def are_samples(self) -> bool:
        """Whether the rows are measurements."""
        return self.meaning == "samples"

    def settle(self, edges: Edges) -> None:
        """Leave one row for each edge of the graph."""
        if self.are_samples:
            self._pool(edges)
            return
        if self.mirrored:
            self._merge_mirror_images(edges)
        if self.meaning is None:
            self._refuse(edges)

    def _pool(self, edges: Edges) -> None:
        links = self.pairs if self.own_ids else list(zip(self.pairs, self.ids, strict=True))
        stamps = list(map(as_text, self.table.columns[self.day])) if self.day else []
        day_of = {stamp: as_day(stamp) for stamp in set(stamps)}
        for rows in _groups(links, edges):
            found: list[Any] = [edges[row] for row in rows]
            values = [edge["weight"] for edge in found]
            dated = stamps and stamps[rows[0]]
            if len(rows) == 1 and not (dated and _is_measurement(values[0])):
                continue  # An edge with a cost of its own, among measured ones
            for row in rows[1:]:
                edges[row] = None
            if set(values) == {math.inf}:
                continue
            for row, value in zip(rows, values, strict=True):
                if not _is_measurement(value):
                    problem = f"a measurement must be a finite number, not {value!r:.60}"
                    raise self.table.error(row, problem)
                if stamps and not stamps[row]:
                    raise self.table.error(row, f"this measurement has no {self.day!r}")
            pooled = edges[rows[0]] = {"weight": empirical(values)}
            if floors := [edge["floor"] for edge in found if "floor" in edge]:
                pooled["floor"] = min(*floors, *values)
            if stamps:
                pooled[DAYS] = tuple(day_of[stamps[row]] for row in rows)

    def _merge_mirror_images(self, edges: Edges) -> None:
        """A road that is listed in both directions at one cost is one undirected edge."""
        unmatched: defaultdict[Hashable, int] = defaultdict(int)
        for row in compress(range(len(edges)), edges):
            u, v, edge = self.listing.sources[row], self.listing.targets[row], edges[row] or {}
            if unmatched[v, u, *edge.values()]:
                unmatched[v, u, *edge.values()] -= 1
                edges[row] = None
            else:
                unmatched[u, v, *edge.values()] += 1

    def _refuse(self, edges: Edges) -> None:
        for first, *others in _groups(self.pairs, edges):
            if others:
                u, v = self.listing.sources[first], self.listing.targets[first]
                raise self.table.error(
                    others[0],
                    f"the edge {u!r:.60} to {v!r:.60} is also on {self.table.place(first)}. "
                    "Use --repeats samples if such rows are measurements of one edge, "
                    "or --repeats parallel if they are separate edges",
                )


def _repeats(items: Sequence[Hashable]) -> bool:
    return len(set(items)) < len(items)


def _groups(links: Sequence[Hashable], edges: Edges) -> list[list[int]]:
    """Return the rows of each link, without those that were dropped."""
    groups = defaultdict(list)
    for row, link in compress(enumerate(links), edges):
        groups[link].append(row)
    return list(groups.values())


def _is_measurement(cost: Any) -> bool:
    return isinstance(cost, float) and cost < math.inf
