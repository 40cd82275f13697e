"""Trips of `thompson` when its confidence is raised until it errs no more than the default."""

from benchmarks.errors import study
from benchmarks.families import FIRST_SEED, Case, shared_families, with_runner_up

ERROR_RUNS, TRIP_RUNS = 1500, 96


def main():
    graphs = map(with_runner_up, range(FIRST_SEED, FIRST_SEED + 60))
    close = [Case(graph, None, None) for graph in graphs]
    families = shared_families().items()
    grids = [case for name, cases in families if name.startswith("grid") for case in cases]
    print(f"{'Learner':10}{'Confidence':>11}{'Wrong on runners-up':>21}{'Trips on the grids':>20}")
    for learner, confidence in [
        ("pursuit", 0.99),
        *(("thompson", c) for c in (0.99, 0.997, 0.999)),
    ]:
        options = {"learner": learner, "confidence": confidence}
        wrong = study(close, ERROR_RUNS, **options)[0]
        trips = f"{study(grids, TRIP_RUNS, **options)[2]:,.0f}" if grids else "-"
        print(f"{learner:10}{confidence:11}{wrong:21.2%}{trips:>20}", flush=True)
