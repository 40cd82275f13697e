"""Whether other values of confidence, tolerance and rarest mean what they say.

Each is tried on its hardest problem: a runner-up just outside the tolerance, or an incident just
as rare as `rarest` on the route that otherwise looks best.
"""

from functools import partial

from benchmarks.errors import study
from benchmarks.families import FIRST_SEED, Case, with_incidents, with_runner_up

RUNS = 1000


def main():
    trials = [
        *(({"confidence": c}, with_runner_up) for c in (0.8, 0.9, 0.99, 0.999)),
        *(({"tolerance": t}, partial(with_runner_up, gap=1.2 * t)) for t in (0.05, 0.01, 0.0003)),
        *(({"rarest": r}, partial(with_incidents, r, 0.5 / r, True)) for r in (0.03, 0.01, 0.001)),
    ]
    print(f"{'Option':22}{'Wrong':>8}{'Interval misses':>17}{'Trips':>10}   ({RUNS:,} runs each)")
    for options, make in trials:
        graphs = map(make, range(FIRST_SEED, FIRST_SEED + 60))
        wrong, missed, trips = study([Case(graph, None, None) for graph in graphs], RUNS, **options)
        [(name, value)] = options.items()
        print(f"{f'{name} = {value}':22}{wrong:8.2%}{missed:17.2%}{trips:10,.0f}", flush=True)
