"""What a learner is told, and the three methods that it answers with."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from numbers import Real
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from routing.compiled import Flags, Floats, Ints
from routing.errors import InputError, check_fraction
from routing.network.topology import Topology

HIGHEST_CONFIDENCE = 0.9999  # Plausible costs reach four standard errors, and no further.
LOWEST_RAREST = 1e-9


@dataclass(frozen=True)
class Settings:
    """When a route is good enough, and how quickly the automata move."""

    tolerance: float = 0.001
    confidence: float = 0.99
    rarest: float = 0.003
    rate: float | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < 1):
            raise InputError(f"tolerance must be at least 0 and below 1, not {self.tolerance!r}")
        if check_fraction("confidence", self.confidence) > HIGHEST_CONFIDENCE:
            raise InputError(f"confidence must be at most {HIGHEST_CONFIDENCE}")
        if check_fraction("rarest", self.rarest) < LOWEST_RAREST:
            raise InputError(f"rarest must be at least {LOWEST_RAREST:g}")
        if self.rate is not None:
            check_fraction("rate", self.rate)


@dataclass
class Task:
    """A learner's whole knowledge before its first trip. Nodes and edges are numbers.

    `fixed` holds the costs that are known not to vary, and NaN for the others. `usable` marks the
    edges that a route may take now; `changes` counts the times that it has changed. In a `live`
    task, trips are paid for and a trip's hops may be correlated.
    """

    topology: Topology
    source: int
    target: int
    fixed: Floats
    settings: Settings
    seed: int
    live: bool = False
    usable: Flags = field(init=False)
    changes: int = 0

    def __post_init__(self) -> None:
        self.usable = self.topology.usable(self.target)

    def notice_closures(self) -> None:
        """Bring `usable` up to date after edges of the topology have closed or opened."""
        self.usable[:] = self.topology.usable(self.target)
        self.changes += 1


class Trips(NamedTuple):
    """A batch of routes, end to end: trip i is `edges[starts[i] : starts[i + 1]]`.

    `memo` is for the learner, which gets it back with the costs.
    """

    edges: Ints
    starts: Ints
    memo: Any = None

    @classmethod
    def of(cls, routes: Iterable[Sequence[int] | Ints], memo: Any = None) -> "Trips":
        """Make a batch from a list of routes."""
        routes = list(routes)
        try:
            edges = np.fromiter(chain.from_iterable(routes), np.int64)
        except (TypeError, ValueError):
            raise InputError(
                "Trips.of takes a list of routes, each a list of edge numbers"
            ) from None
        return cls(edges, np.array([0, *accumulate(map(len, routes))]), memo)


class Answer(NamedTuple):
    """The best route so far, the learner's estimate of its cost, and whether it has finished."""

    route: Sequence[int] | Ints
    cost: float | None = None
    done: bool = False
    interval: tuple[float, float] | None = None


class Learner(Protocol):
    """Anything with these methods can be given to `solve`, `compare` and scenarios."""

    def propose(self, origin: int, limit: int) -> Trips:
        """Choose between 1 and `limit` routes from the origin to the target.

        The origin is the source, unless a traveller has met a closed edge on the way.
        """

    def observe(self, trips: Trips, costs: Floats) -> None:
        """Learn from one cost for each entry of `trips.edges`; NaN where none was measured."""

    def answer(self) -> Answer:
        """Give the best route from the source, as far as is known now."""


LearnerFactory = Callable[[Task], Learner]
State = dict[str, NDArray[Any]]  # Views of a built-in learner's arrays, by their names in files.


def columns(table: NDArray[Any], names: Sequence[str]) -> State:
    """View each column of a table under its name."""
    return dict(zip(names, table.T, strict=True))
