"""What `compare` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from routing.experiments.comparison.job import Job
from routing.experiments.comparison.records import Record, RunRow
from routing.experiments.comparison.table import as_html
from routing.simulation.results import Optimum


@dataclass(frozen=True)
class LearnerRow:
    """One learner at one rate: shares and means over all its runs, with 95% intervals.

    A run that is out of trips counts with the route and the totals that it had then.
    `converged_right` is the share that stopped by their own rule, within tolerance. A figure is
    None if there are too few runs to give it.
    """

    learner: str
    rate: float | None
    runs: int
    max_trips: int
    out_of_trips: int
    within_tolerance: float | None
    within_tolerance_low: float | None
    within_tolerance_high: float | None
    converged_right: float | None
    converged_right_low: float | None
    converged_right_high: float | None
    gap: float | None
    gap_low: float | None
    gap_high: float | None
    trips: float | None
    trips_low: float | None
    trips_high: float | None
    samples: float | None
    samples_low: float | None
    samples_high: float | None
    samples_on_optimum: float | None
    samples_on_optimum_low: float | None
    samples_on_optimum_high: float | None
    regret: float | None
    regret_low: float | None
    regret_high: float | None
    seconds: float | None = field(compare=False)
    seconds_low: float | None = field(compare=False)
    seconds_high: float | None = field(compare=False)

    @property
    def label(self) -> str:
        """The learner's name, and its rate if one was set."""
        return self.learner if self.rate is None else f"{self.learner} {self.rate:g}"


@dataclass(frozen=True)
class Dijkstra:
    """The exact route of each pair, and the mean time to find one from the expected weights."""

    routes: list[Optimum]
    seconds: float = field(compare=False)


@dataclass(frozen=True)
class Comparison:
    """A row for each learner and a row for each run, beside Dijkstra's answer."""

    status: Literal["done", "interrupted"]
    rows: list[LearnerRow]
    dijkstra: Dijkstra
    seed: int
    runs: list[RunRow] = field(repr=False)
    job: Job = field(repr=False, compare=False)
    records: list[list[Record]] = field(repr=False, compare=False)  # For each of the rows

    def to_dict(self) -> dict[str, Any]:
        """Return the summary and its settings as plain data, without the single runs."""
        settings = self.job.settings
        return {
            "status": self.status,
            "rows": [asdict(row) for row in self.rows],
            "dijkstra": asdict(self.dijkstra),
            "pairs": len(self.job.problems),
            "runs_per_pair": self.job.runs,
            "tolerance": settings.tolerance,
            "confidence": settings.confidence,
            "rarest": settings.rarest,
            "seed": self.seed,
        }

    def _repr_html_(self) -> str:
        return as_html(self)


class ComparisonInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a comparison. It still stops the caller; `result` has the finished runs."""

    def __init__(self, result: Comparison) -> None:
        super().__init__()
        self.result = result
