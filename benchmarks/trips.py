"""Trips, edge samples and time of the baselines, as multiples of the default learner's."""

from itertools import cycle, islice
from time import perf_counter

import numpy as np

import routing
from benchmarks.baselines import NumpyThompson
from benchmarks.families import FIRST_SEED, generated_families, shared_families

RUNS = 48  # For each family. Trips vary a lot: a family's ratio is good to about 12%.
HEADINGS = ["thompson", "samples", "ucb", "NumPy", "time", "worst time"]


def product(learner, case, seed):
    started = perf_counter()
    result = routing.solve(*case, learner=learner, seed=seed)
    return result.trips, result.samples, perf_counter() - started


def numpy_thompson(case, seed):
    started = perf_counter()
    baseline = NumpyThompson(*case, seed)
    baseline.solve()
    return baseline.trips, baseline.samples, perf_counter() - started


def measure(cases, runs):
    """Return the default's trips and milliseconds, and then the ratios under HEADINGS."""
    jobs = list(enumerate(islice(cycle(cases), runs), FIRST_SEED))
    ours, thompson, ucb = (
        np.log([product(learner, case, seed) for seed, case in jobs])
        for learner in ("pursuit", "thompson", "ucb")
    )
    numpy = np.log([numpy_thompson(case, seed) for seed, case in jobs])
    by_thompson, by_ucb, by_numpy = (
        (other - ours).mean(axis=0) for other in (thompson, ucb, numpy)
    )
    worst = min((numpy - ours)[first :: len(cases), 2].mean() for first in range(len(cases)))
    trips, _, seconds = ours.mean(axis=0)
    ratios = [*by_thompson[:2], by_ucb[0], by_numpy[0], by_numpy[2], worst]
    return np.exp([trips, seconds + np.log(1000), *ratios])


def show(name, row):
    print(f"{name:32}{row[0]:9,.0f}{row[1]:8.1f}", *(f"{x:10.2f}" for x in row[2:]), flush=True)


def main():
    for learner in ("pursuit", "thompson", "ucb"):
        routing.solve(routing.load("fig1"), learner=learner)
    print("Geometric means. 'samples' is thompson's; both times are the NumPy version's.")
    print(f"{'Family':32}{'Trips':>9}{'ms':>8}", *(f"{heading:>10}" for heading in HEADINGS))
    rows = {}
    for name, cases in (shared_families() | generated_families(networks=24)).items():
        rows[name] = measure(cases, len(cases) if name == "large" else RUNS)
        show(name, rows[name])
    print()
    for name, prefix in (
        ("Listed grids", "grid"),
        ("Generated incidents", "incident"),
        ("All", ""),
    ):
        if group := [row for family, row in rows.items() if family.startswith(prefix)]:
            show(name, [*np.exp(np.log(group).mean(axis=0))[:-1], np.min(group, axis=0)[-1]])
