"""The first paper's claims: absolute expediency and epsilon-optimality."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from routing import InputError
from routing.automata import (
    AbsolutelyExpedient,
    RewardInaction,
    RewardPenalty,
    Stationary,
    Switching,
    expected_penalty,
    expected_penalty_change,
    expected_step,
    simulate,
)

PENALTIES = [0.7, 0.1, 0.6, 0.3]
START = np.array([0.4, 0.1, 0.3, 0.2])
SIZES = [0.1, 0.4, 0.3, 0.2]
SUBSETS = {(0, 1): 0.2, (1, 2, 3): 0.5, (0, 3): 0.2, (2,): 0.1}
NONLINEAR = AbsolutelyExpedient(lambda p: 0.3 * p.max(), lambda p: p.min())

interior = st.lists(st.floats(0.01, 1), min_size=4, max_size=4).map(lambda w: np.divide(w, sum(w)))
distinct_penalties = st.lists(st.integers(0, 100), min_size=4, max_size=4, unique=True).map(
    lambda percents: np.divide(percents, 100)
)


@given(distinct_penalties, interior)
def test_the_expected_step_is_equation_8(c, p):
    expected = np.zeros(4)
    for subset, chance in SUBSETS.items():
        mass = p[list(subset)].sum()
        for i in subset:
            expected[i] += chance * 0.2 / mass * p[i] * sum(p[j] * (c[j] - c[i]) for j in subset)
    assert expected_step(RewardInaction(0.2), Stationary(c, subsets=SUBSETS), p) == approx(expected)


@given(distinct_penalties, interior)
def test_the_expected_change_of_penalty_is_the_papers_quadratic_form(c, p):
    form = -0.2 * sum(p[i] * p[j] * (c[i] - c[j]) ** 2 for i, j in combinations(range(4), 2))
    assert expected_penalty_change(RewardInaction(0.2), c, p) == approx(form)


@given(st.sampled_from([RewardInaction(0.1), NONLINEAR]), distinct_penalties, interior, interior)
def test_the_schemes_are_absolutely_expedient_on_changing_sets(scheme, penalties, sizes, p):
    assert expected_penalty_change(scheme, Stationary(penalties, subset_sizes=sizes), p) < 0


@pytest.mark.parametrize(
    ("scheme", "trials"),
    [(RewardInaction(0.3), 200_000), (RewardPenalty(0.3, 0.1), 200_000), (NONLINEAR, 20_000)],
)
def test_the_expected_step_and_penalty_match_simulation(scheme, trials):
    environment = Stationary(PENALTIES, subset_sizes=SIZES)
    ends = simulate(scheme, environment, trials=trials, steps=1, start=START, seed=1)
    moves = ends.probabilities - START
    errors = moves.std(axis=0) / trials**0.5
    assert (abs(moves.mean(axis=0) - expected_step(scheme, environment, START)) < 4 * errors).all()
    changes = moves @ PENALTIES
    exact = expected_penalty_change(scheme, environment, START)
    assert changes.mean() == approx(exact, abs=4 * changes.std() / trials**0.5)


def test_the_expected_penalty_is_the_chance_of_one():
    assert expected_penalty(PENALTIES, START) == approx(0.53)
    ends = simulate(RewardInaction(0.3), PENALTIES, trials=100_000, steps=1, start=START, seed=1)
    assert ends.penalties.mean() == approx(0.53, abs=0.007)


@pytest.mark.parametrize(
    "environment",
    [
        Stationary(PENALTIES),
        Stationary(PENALTIES, subset_sizes=SIZES),
        # Assumptions 3 and 4: in each phase, subsets that hold the best action cover all actions.
        Switching(
            [
                Stationary(PENALTIES, subsets={(0, 1): 0.1, (1, 2, 3): 0.1, (0, 2, 3): 0.8}),
                Stationary(PENALTIES, subsets={(0, 1): 0.6, (1, 2, 3): 0.2, (2, 3): 0.2}),
            ],
            period=[30, 10],
        ),
    ],
    ids=["fixed", "random subsets", "subsets that change over time"],
)
def test_wrong_convergence_vanishes_as_the_rate_falls(environment):
    wrong = []
    for rate in (0.5, 0.2, 0.1, 0.01):
        scheme = RewardInaction(rate)
        ends = simulate(scheme, environment, trials=600, steps=10**6, stop_at=0.99, seed=1)
        assert ends.converged.all()
        wrong.append(np.mean(ends.best != 1))
    assert all(higher > lower for higher, lower in pairwise(wrong))
    assert wrong[0] > 0.2
    assert wrong[-1] == 0


def test_without_assumption_3_the_best_action_cannot_take_over():
    environment = Stationary(PENALTIES, subsets={(0, 1): 0.5, (2, 3): 0.5})
    ends = simulate(RewardInaction(0.02), environment, trials=50, steps=10_000, seed=1)
    assert ends.probabilities.mean(axis=0) == approx([0, 0.5, 0, 0.5], abs=0.001)


def test_too_many_subsets_are_refused_rather_than_gone_through():
    equal = [1 / 40] * 40
    with pytest.raises(InputError, match="too many"):
        expected_step(RewardInaction(0.1), Stationary(equal, subset_sizes=equal), equal)
