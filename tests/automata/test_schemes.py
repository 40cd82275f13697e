"""Each scheme's step, against hand arithmetic and the papers' own formulas."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from routing import InputError
from routing.automata import (
    AbsolutelyExpedient,
    Automaton,
    CustomEM,
    LinearEM,
    ProductEM,
    RewardInaction,
    RewardPenalty,
)

START = [0.1, 0.2, 0.3, 0.4]
GRANTS = [0.01, 0.02, 0.03, 0.04]
EXPEDIENT = AbsolutelyExpedient(lambda p: p.max() / 2, lambda p: p.min() / 2)

rates = st.floats(0.001, 0.999)
shares = st.floats(0, 1)
weights = st.lists(st.floats(1e-6, 1), min_size=4, max_size=4)
subsets = st.lists(st.integers(0, 3), min_size=1, unique=True)  # The first is the one chosen.
spreads = rates | st.lists(st.floats(0.001, 0.33), min_size=4, max_size=4)


def step(scheme, action, penalty, available=None, start=START):
    automaton = Automaton(len(start), scheme, start=start)
    automaton.update(action, penalty=penalty, available=available)
    return automaton.probabilities


@pytest.mark.parametrize(
    ("scheme", "penalty", "available", "expected"),
    [
        (RewardInaction(0.5), 0, None, [0.05, 0.6, 0.15, 0.2]),
        (RewardInaction(0.5), 1, None, START),
        (RewardInaction(0.5), 0.8, None, [0.09, 0.28, 0.27, 0.36]),
        (RewardInaction(0.5), 0, [1, 2], [0.1, 0.35, 0.15, 0.4]),
        (RewardPenalty(0.3), 0, None, [0.07, 0.44, 0.21, 0.28]),
        (RewardPenalty(0.3), 1, None, [0.17, 0.14, 0.31, 0.38]),
        (RewardPenalty(0.5, 0.3), 0, None, [0.05, 0.6, 0.15, 0.2]),
        (RewardPenalty(0.5, 0.3), 1, None, [0.17, 0.14, 0.31, 0.38]),
        (RewardPenalty(0.5, 0.3), 1, [1, 2], [0.1, 0.14, 0.36, 0.4]),
        (LinearEM(0.5, 0.3), 0, None, [0.05, 0.6, 0.15, 0.2]),
        (LinearEM(0.5, 0.3), 1, None, [0.15, 0.3, 0.25, 0.3]),
        (LinearEM(0.5, GRANTS), 1, None, [0.06, 0.52, 0.18, 0.24]),
        (LinearEM(0.5, GRANTS), 1, [1, 2], [0.1, 0.335, 0.165, 0.4]),
        (ProductEM(0.26, 0.3, gain=100), 1, None, [0.15, 0.3, 0.25, 0.3]),  # L = 0.5
        (ProductEM(0.26, 0.3, gain=1), 0, [1, 2], [0.1, 0.35, 0.15, 0.4]),  # L = 0.5
        (ProductEM(0.5, 0.1, gain=1e6), 0, None, START),  # L is capped at 0.9 / (1 - 0.1).
        (ProductEM(0.5, 0.3, gain=-1e6), 1, None, [0.1, 0.7, 0.1, 0.1]),  # L is capped at 0.
        (CustomEM(lambda p: p[0] + p[3], 0.3), 1, None, [0.15, 0.3, 0.25, 0.3]),
        (EXPEDIENT, 0, None, [0.08, 0.36, 0.24, 0.32]),
        (EXPEDIENT, 1, None, [0.105, 0.16, 0.315, 0.42]),
        (EXPEDIENT, 1, [1, 2], [0.1, 0.14, 0.36, 0.4]),
        (AbsolutelyExpedient(lambda p: 0.5), 1, None, START),
    ],
)
def test_a_step_matches_hand_arithmetic(scheme, penalty, available, expected):
    assert step(scheme, 1, penalty, available) == approx(expected)


@given(weights, subsets, rates)
def test_reward_inaction_is_the_first_form_of_the_papers_algorithm(weights, subset, rate):
    start = np.array(weights) / sum(weights)
    mass = start[subset].sum()
    scaled = start[subset] / mass
    scaled[0] += rate * (1 - scaled[0])
    scaled[1:] -= rate * scaled[1:]
    expected = start.copy()
    expected[subset] = scaled * mass
    assert step(RewardInaction(rate), subset[0], 0, subset, start) == approx(expected)


@pytest.mark.parametrize(
    "scheme",
    [RewardPenalty(0.5, 0.2), LinearEM(0.5, GRANTS), ProductEM(0.6, 0.4, 500), EXPEDIENT],
)
def test_a_partial_response_blends_reward_and_penalty(scheme):
    rewarded, penalised = step(scheme, 0, 0, [0, 1, 3]), step(scheme, 0, 1, [0, 1, 3])
    assert step(scheme, 0, 0.25, [0, 1, 3]) == approx(0.75 * rewarded + 0.25 * penalised)


def test_the_cap_stops_the_negative_probability_of_the_printed_formula():
    # As printed, L is 0.76 and the first penalty leaves 1 - 4 * (0.76 * 0.2 + 0.1) = -0.008.
    after = step(ProductEM(0.6, 0.4, gain=500), 0, 1, start=[0.2] * 5)
    assert after == approx([0, 0.25, 0.25, 0.25, 0.25])


def test_the_cap_with_a_constant_for_each_action_is_the_least_over_the_actions():
    cap = min((1 - sum(GRANTS) + grant) / (1 - p) for grant, p in zip(GRANTS, START, strict=True))
    assert step(CustomEM(lambda p: 7, GRANTS), 3, 0)[:3] == approx(cap * np.array(START[:3]))


schemes = st.one_of(
    st.builds(RewardInaction, rates),
    st.builds(RewardPenalty, rates, rates),
    st.builds(lambda share, spread: LinearEM(share * (1 - spread), spread), shares, rates),
    st.builds(ProductEM, shares, spreads, st.floats(-1e300, 1e300)),
    st.builds(lambda kept, spread: CustomEM(lambda p: kept, spread), st.floats(-9, 9), spreads),
    st.just(AbsolutelyExpedient(lambda p: 1.0, lambda p: p.min() / (1 - p.min()))),
)


@given(schemes, weights, st.lists(st.tuples(subsets, shares), max_size=20))
def test_no_scheme_leaves_the_simplex_or_touches_an_unavailable_action(scheme, weights, moves):
    automaton = Automaton(4, scheme, start=np.array(weights) / sum(weights))
    for subset, penalty in moves:
        before = automaton.probabilities
        automaton.update(subset[0], penalty=penalty, available=subset)
        after = automaton.probabilities
        assert after.min() >= 0
        assert after.sum() == approx(1, abs=1e-11)
        assert np.array_equal(np.delete(after, subset), np.delete(before, subset))


@pytest.mark.parametrize(
    "scheme", [RewardInaction(0.5), RewardPenalty(0.5), ProductEM(0.6, 0.4, 500), EXPEDIENT]
)
def test_actions_whose_probabilities_have_underflowed_stay_at_zero(scheme):
    assert step(scheme, 1, 0.5, [1, 2], start=[1, 0, 0]).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        *[(lambda r=r: RewardInaction(r), "rate must") for r in (0, 1, -0.1, math.nan, "0.1")],
        (lambda: RewardPenalty(0.1, 0), "penalty_rate must"),
        (lambda: LinearEM(0.7, 0.4), "kept must be at most 0.6,"),
        (lambda: LinearEM(0.92, GRANTS), "kept must be at most 0.91,"),
        (lambda: LinearEM(-0.1, 0.4), "kept must be a number from 0 to 1"),
        (lambda: LinearEM(0, 1), "spread must be above 0"),
        (lambda: LinearEM(0, [0.1, 0]), "constants in spread"),
        (lambda: LinearEM(0, []), "must not be empty"),
        (lambda: ProductEM(0.5, [0.6, 0.6, 0.1], 1), "constants in spread"),
        (lambda: ProductEM(0.5, 0.4, math.inf), "gain must be a finite"),
        (lambda: ProductEM(0.5, 0.4, 10**400), "gain must be a finite"),
        (lambda: CustomEM(0.5, 0.4), "kept must be a function"),
        (lambda: AbsolutelyExpedient(abs, 0.1), "on_penalty must be a function"),
    ],
)
def test_bad_parameters_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_rounding_does_not_refuse_a_symmetric_scheme():
    assert all(LinearEM(a / 100, (100 - a) / 100).kept == a / 100 for a in range(1, 100))


def test_a_scheme_is_a_value_that_later_changes_to_its_list_cannot_reach():
    constants = [0.1, 0.2]
    scheme = LinearEM(0.5, constants)
    constants[0] = 9
    assert {scheme} == {LinearEM(0.5, np.array([0.1, 0.2]))}


@pytest.mark.parametrize(
    ("scheme", "error", "message"),
    [
        (AbsolutelyExpedient(lambda p: 1.5), InputError, "on_reward"),
        (AbsolutelyExpedient(lambda p: -0.1), InputError, "on_reward"),
        (AbsolutelyExpedient(lambda p: p), InputError, "on_reward"),
        (AbsolutelyExpedient(lambda p: 0.1, lambda p: 0.112), InputError, "simplex"),
        (AbsolutelyExpedient(lambda p: 0.1, lambda p: -0.01), InputError, "simplex"),
        (CustomEM(lambda p: math.nan, 0.4), InputError, "finite"),
        (CustomEM(lambda p: None, 0.4), InputError, "finite"),
        (CustomEM(lambda p: 1 / 0, 0.4), ZeroDivisionError, "zero"),
        (CustomEM(lambda p: p.fill(0), 0.4), ValueError, "read-only"),
    ],
)
def test_a_bad_function_raises_and_changes_nothing(scheme, error, message):
    automaton = Automaton(4, scheme, start=START)
    with pytest.raises(error, match=message):
        automaton.update(3, penalty=1)
    assert automaton.probabilities.tolist() == START
