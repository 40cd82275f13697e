"""Sum up a job's runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from routing.compiled import Floats
from routing.experiments.comparison.contenders import Contender
from routing.experiments.comparison.job import Job
from routing.experiments.comparison.records import Record, RunRow
from routing.experiments.comparison.results import Comparison, Dijkstra, LearnerRow
from routing.experiments.estimates import mean_interval, share_interval
from routing.network.paths import shortest_path

_MEANS = ("gap", "trips", "samples", "samples_on_optimum", "regret", "seconds")


def summarise(job: Job, finished: Mapping[int, Record]) -> Comparison:
    """Return the comparison of the runs so far, which does not depend on their order."""
    step = len(job.contenders)
    records = [
        [finished[key] for key in job.keys[first::step] if key in finished] for first in range(step)
    ]
    return Comparison(
        status="done" if len(finished) == len(job.keys) else "interrupted",
        rows=[_row(job, *own) for own in zip(job.contenders, records, strict=True)],
        dijkstra=_dijkstra(job),
        seed=job.seed,
        runs=[_with_names(job, record.row) for own in records for record in own],
        job=job,
        records=records,
    )


def independent(job: Job, records: Sequence[Record], values: ArrayLike) -> Floats:
    """Turn a value for each run into independent samples.

    Drawn pairs stand for the whole network, and runs on one pair are alike, so each pair gives one
    sample: its mean. Otherwise the question is about these very pairs, and each run gives one.
    """
    samples = np.asarray(values, float)
    if not job.drawn:
        return samples
    pairs = np.array([job.pair(record.key) for record in records])
    return np.array([samples[pairs == pair].mean(axis=0) for pair in np.unique(pairs)])


def _row(job: Job, contender: Contender, records: list[Record]) -> LearnerRow:
    runs = [record.row for record in records]
    shares = {
        "within_tolerance": [run.within_tolerance for run in runs],
        "converged_right": [run.within_tolerance and run.status == "converged" for run in runs],
    }
    means = {name: [getattr(run, name) for run in runs] for name in _MEANS}
    figures = {}
    for interval, measures in ((share_interval, shares), (mean_interval, means)):
        for name, values in measures.items():
            found = interval(independent(job, records, values)) if runs else [math.nan] * 3
            for suffix, figure in zip(("", "_low", "_high"), found, strict=True):
                figures[name + suffix] = None if math.isnan(figure) else float(figure)
    out_of_trips = sum(run.status == "budget" for run in runs)
    return LearnerRow(
        contender.name, contender.rate, len(runs), contender.max_trips, out_of_trips, **figures
    )


def _dijkstra(job: Job) -> Dijkstra:
    timed, started = job.problems[:100], perf_counter()
    for problem in timed:
        shortest_path(problem.topology, problem.truth.means, problem.source, problem.target)
    seconds = (perf_counter() - started) / len(timed)
    return Dijkstra([problem.describe(problem.best_route) for problem in job.problems], seconds)


def _with_names(job: Job, row: RunRow) -> RunRow:
    path = [job.problems[0].topology.nodes[node] for node in row.path]  # type: ignore[call-overload]
    return replace(row, source=path[0], target=path[-1], path=path)
