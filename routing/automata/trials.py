"""Many seeded trials of one scheme in one environment, in compiled code."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from routing.automata.checks import check_list, check_start
from routing.automata.environments import (
    Environment,
    World,
    as_environment,
    draw_offer,
    draw_penalty,
)
from routing.automata.rules import Rule, apply_rule
from routing.automata.schemes import Scheme, check_scheme
from routing.automata.updates import choose
from routing.compiled import Flags, Floats, Ints, kernel
from routing.errors import InputError, check_count, check_fraction
from routing.randomness import Stream, new_stream, next_bits, resolve_seed

_WORK_PER_CALL = 10_000_000  # Steps times actions. Ctrl-C waits for a kernel to return.
_MOST_STEPS = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Trials:
    """How the trials ended. The first axis of every array is the trial."""

    probabilities: Floats  # The last action probabilities.
    steps: Ints  # The steps taken.
    converged: Flags  # Whether some probability passed `stop_at`.
    penalties: Floats  # The number of penalties received.
    history: Floats  # The probabilities after each step in `record`; an ended trial's last.
    seed: int

    @property
    def best(self) -> Ints:
        """The most probable action at the end of each trial."""
        return self.probabilities.argmax(axis=1)


class _State(NamedTuple):
    """The trials in progress. Each has its own stream, so pausing them changes nothing."""

    probabilities: Floats
    steps: Ints
    converged: Flags
    penalties: Floats
    streams: Stream
    available: Flags
    stop_at: float


def simulate(
    scheme: Scheme,
    environment: Environment | Iterable[float],
    *,
    trials: int = 1000,
    steps: int = 1000,
    stop_at: float | None = None,
    record: Iterable[int] = (),
    start: Iterable[float] | None = None,
    seed: int | None = None,
) -> Trials:
    """Run independent trials, each for `steps` steps or until some probability passes `stop_at`.

    `environment` may be a plain list of penalty probabilities. `record` lists, in rising order,
    the steps after which to keep the probabilities. A scheme with functions of your own gives
    the same arrays, but runs at the speed of Python.
    """
    environment = as_environment(environment)
    scheme = check_scheme(scheme, environment.actions)
    trials = check_count("trials", trials)
    steps = min(check_count("steps", steps, least=0), _MOST_STEPS)
    threshold = math.inf if stop_at is None else check_fraction("stop_at", stop_at)
    pauses = _check_record(record, steps)
    first = check_start(start, environment.actions)
    seed = resolve_seed(seed)
    try:
        history = np.empty((trials, len(pauses), len(first)))
        state = _new_state(trials, first, threshold, seed)
    except (MemoryError, ValueError):
        raise InputError(f"{trials:,} trials do not fit in memory") from None

    advance = _advance_in_python if scheme.calls_python else _advance_compiled
    for column, pause in enumerate(pauses):
        advance(scheme, environment.world, state, pause)
        history[:, column] = state.probabilities
    advance(scheme, environment.world, state, steps)
    return Trials(state.probabilities, state.steps, state.converged, state.penalties, history, seed)


def _check_record(record: Iterable[int], steps: int) -> list[int]:
    pauses = [check_count("a step to record", step, 0) for step in check_list("record", record)]
    if pauses != sorted(pauses) or max(pauses, default=0) > steps:
        raise InputError(f"record must list steps from 0 to {steps} in rising order")
    return pauses


def _new_state(trials: int, first: Floats, stop_at: float, seed: int) -> _State:
    parent = new_stream(seed)
    streams = np.empty((trials, len(parent)), parent.dtype)
    _fill_with_bits(streams.reshape(-1), parent)  # A `new_stream` each would outlast short trials.
    return _State(
        probabilities=np.tile(first, (trials, 1)),
        steps=np.zeros(trials, np.int64),
        converged=np.full(trials, first.max() > stop_at),
        penalties=np.zeros(trials),
        streams=streams,
        available=np.ones(len(first), np.bool_),
        stop_at=stop_at,
    )


def _advance_in_python(scheme: Scheme, world: World, state: _State, until: int) -> None:
    for trial, probabilities in enumerate(state.probabilities):
        while state.steps[trial] < until and not state.converged[trial]:
            phase = _offer(world, state, trial)
            _play(scheme.rule_at(probabilities, state.available), world, phase, state, trial)


def _advance_compiled(scheme: Scheme, world: World, state: _State, until: int) -> None:
    trial = 0
    while trial < len(state.steps):
        trial = _advance_awhile(scheme.rule, world, state, until, trial)


@kernel
def _advance_awhile(rule: Rule, world: World, state: _State, until: int, first: int) -> int:
    """Bring trials from `first` on up to step `until`, and return the one to resume with."""
    work = 0
    for trial in range(first, len(state.steps)):
        while state.steps[trial] < until and not state.converged[trial]:
            if work > _WORK_PER_CALL:
                return trial
            work += len(state.available)
            phase = _offer(world, state, trial)
            _play(rule, world, phase, state, trial)
    return len(state.steps)


@kernel
def _offer(world: World, state: _State, trial: int) -> int:
    """Mark the actions available at a trial's next step, and return the environment's phase."""
    if world.constant:
        return 0
    return draw_offer(world, state.steps[trial], state.available, state.streams[trial])


@kernel
def _play(rule: Rule, world: World, phase: int, state: _State, trial: int) -> None:
    """Choose among the available actions, draw the response and learn from it."""
    probabilities, stream = state.probabilities[trial], state.streams[trial]
    chosen = choose(probabilities, state.available, stream)
    penalty = draw_penalty(world, phase, chosen, stream)
    apply_rule(rule, probabilities, state.available, chosen, penalty)
    state.steps[trial] += 1
    state.penalties[trial] += penalty
    if state.stop_at < 1.0:
        for probability in probabilities:
            state.converged[trial] |= probability > state.stop_at


@kernel
def _fill_with_bits(words: Stream, stream: Stream) -> None:
    """Fill an array with random bits."""
    for index in range(len(words)):
        words[index] = next_bits(stream)
