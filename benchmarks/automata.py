"""Time reward-inaction against a per-step NumPy loop: `python -m benchmarks.automata`.

Both sides do the same work: draw the subset if there is one, choose, draw the response, update.
The loop chooses with `cumsum` and `searchsorted`, which is quicker than `Generator.choice`.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from routing.automata import Automaton, RewardInaction, Stationary, simulate

PENALTIES = [0.7, 0.8, 0.1, 0.6, 0.75]
SUBSET_SIZES = [0.1, 0.15, 0.2, 0.25, 0.3]  # The first paper's Table II.
ACTIONS = len(PENALTIES)
RATE = 0.01
STEPS = 1000
REPEATS = 15

_CUMULATIVE_SIZES = np.cumsum(SUBSET_SIZES)


def draw_subset(rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(ACTIONS)[: _CUMULATIVE_SIZES.searchsorted(rng.random()) + 1]


def numpy_fixed(rng: np.random.Generator) -> int:
    p = np.full(ACTIONS, 1 / ACTIONS)
    for _ in range(STEPS):
        action = p.cumsum().searchsorted(rng.random())
        if rng.random() >= PENALTIES[action]:
            p *= 1 - RATE
            p[action] += RATE
    return STEPS


def numpy_changing(rng: np.random.Generator) -> int:
    p = np.full(ACTIONS, 1 / ACTIONS)
    for _ in range(STEPS):
        subset = draw_subset(rng)
        cumulative = p[subset].cumsum()
        action = subset[cumulative.searchsorted(rng.random() * cumulative[-1])]
        if rng.random() >= PENALTIES[action]:
            p[subset] *= 1 - RATE
            p[action] += RATE * cumulative[-1]
    return STEPS


def single(rng: np.random.Generator, changing: bool) -> int:
    automaton = Automaton(ACTIONS, RewardInaction(RATE), seed=int(rng.integers(2**32)))
    for _ in range(STEPS):
        action = automaton.choose(draw_subset(rng).tolist() if changing else None)
        automaton.update(action, penalty=rng.random() < PENALTIES[action])
    return STEPS


def bulk(rng: np.random.Generator, changing: bool) -> int:
    environment = Stationary(PENALTIES, subset_sizes=SUBSET_SIZES if changing else None)
    seed = int(rng.integers(2**32))
    trials = simulate(RewardInaction(RATE), environment, trials=500, steps=STEPS, seed=seed)
    return int(trials.steps.sum())


def nanoseconds_per_step(run: Callable[[], int]) -> float:
    began = time.process_time_ns()
    steps = run()
    return (time.process_time_ns() - began) / steps


def main() -> None:
    rng = np.random.default_rng(0)
    print(f"Nanoseconds of CPU time a step, the best of {REPEATS}, and how many times faster")
    for name, loop, changing in (("fixed", numpy_fixed, False), ("changing", numpy_changing, True)):
        runs = [partial(loop, rng), partial(single, rng, changing), partial(bulk, rng, changing)]
        # Taking turns spreads the machine's noise over all three.
        times = [[nanoseconds_per_step(run) for run in runs] for _ in range(REPEATS)]
        baseline, one, many = np.min(times, axis=0)
        print(
            f"{name:>8} set: NumPy loop {baseline:.0f}, "
            f"choose and update {one:.0f} ({baseline / one:.2f}x), "
            f"simulate {many:.1f} ({baseline / many:.0f}x)"
        )


if __name__ == "__main__":
    main()
