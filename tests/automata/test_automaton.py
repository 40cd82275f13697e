import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from pytest import approx

from routing import InputError
from routing.automata import Automaton, LinearEM, RewardInaction, Stationary

SCHEME = RewardInaction(0.5)


@pytest.fixture
def automaton():
    return Automaton(["bus", "tram", "bike"], SCHEME, start=[0.5, 0.3, 0.2], seed=1)


def test_choices_follow_the_scaled_probabilities(automaton):
    counts = Counter(automaton.choose({"tram", "bike"}) for _ in range(10_000))
    assert counts == approx({"tram": 6000, "bike": 4000}, abs=200)


def test_the_choice_is_uniform_among_probabilities_that_have_underflowed():
    automaton = Automaton(3, SCHEME, start=[1, 0, 0], seed=1)
    counts = Counter(automaton.choose([1, 2]) for _ in range(4000))
    assert counts == approx({1: 2000, 2: 2000}, abs=130)


def test_an_update_stays_among_the_actions_of_the_last_choice(automaton):
    automaton.choose(["bus", "bike"])
    automaton.update("bike", penalty=np.False_)
    assert automaton.probabilities == approx([0.25, 0.3, 0.45])
    assert automaton.best == "bike"
    automaton.choose()
    automaton.update("tram", penalty=0)
    assert automaton.probability("tram") == approx(0.65)


def test_it_learns_the_best_action_of_an_environment():
    episode = Stationary([0.7, 0.1, 0.6], subset_sizes=[0.2, 0.5, 0.3]).start(seed=1)
    automaton = Automaton(3, RewardInaction(0.02), seed=1)
    for _ in range(3000):
        action = automaton.choose(episode.available)
        automaton.update(action, penalty=episode.respond(action))
    assert automaton.probability(1) > 0.99


def test_actions_join_and_leave_while_the_others_keep_their_ratios(automaton):
    automaton.add("walk")
    assert automaton.probabilities == approx([0.375, 0.225, 0.15, 0.25])
    automaton.remove("bus")
    automaton.add("taxi", probability=0.5)
    assert automaton.actions == ("tram", "bike", "walk", "taxi")
    assert automaton.probabilities == approx([0.18, 0.12, 0.2, 0.5])


def test_the_rest_become_equal_when_a_certain_action_leaves():
    automaton = Automaton(3, SCHEME, start=[0, 1, 0])
    automaton.remove(1)
    assert automaton.probabilities.tolist() == [0.5, 0.5]


def test_actions_may_join_and_leave_between_a_choice_and_its_update(automaton):
    automaton.choose(["tram", "bike"])
    automaton.remove("bus")
    automaton.add("walk", 0.5)
    automaton.update("bike", penalty=0)
    assert automaton.probabilities == approx([0.15, 0.35, 0.5])


def test_the_recorded_seed_repeats_a_run():
    first = Automaton(9, SCHEME)
    second = Automaton(9, SCHEME, seed=first.seed)
    assert [first.choose() for _ in range(50)] == [second.choose() for _ in range(50)]


def test_a_pickled_automaton_carries_on_alike(automaton):
    automaton.update(automaton.choose(), penalty=0.5)
    copy = pickle.loads(pickle.dumps(automaton))
    assert [copy.choose() for _ in range(50)] == [automaton.choose() for _ in range(50)]


def test_the_probabilities_handed_out_are_a_copy(automaton):
    automaton.probabilities[:] = 0
    assert repr(automaton) == (
        "<Automaton RewardInaction(rate=0.5) {'bus': 0.5, 'tram': 0.3, 'bike': 0.2}>"
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a.choose([]), "no action is available"),
        (lambda a: a.choose(["bike", "trams"]), "no action 'trams'. Did you mean 'tram'"),
        (lambda a: a.choose("bus"), "collection of actions"),
        (lambda a: a.choose([["bus"]]), "no action"),
        (lambda a: a.update("bike", penalty=0), "'bike' was not available"),
        (lambda a: a.update("bus", penalty=0, available=["bike"]), "'bus' was not available"),
        (lambda a: a.update("car", penalty=0), "no action 'car'"),
        (lambda a: a.update("bus", penalty=1.5), "from 0 to 1"),
        (lambda a: a.update("bus", penalty=np.nan), "from 0 to 1"),
        (lambda a: a.update("bus", penalty="0"), "from 0 to 1"),
        (lambda a: a.add("bus"), "already an action 'bus'"),
        (lambda a: a.add([]), "hashable"),
        (lambda a: a.add("car", 1), "probability must"),
        (lambda a: a.remove("car"), "no action 'car'"),
    ],
)
def test_bad_input_raises_and_changes_nothing(automaton, call, message):
    automaton.choose(["bus", "tram"])
    before = pickle.dumps(automaton)
    with pytest.raises(InputError, match=message):
        call(automaton)
    assert pickle.dumps(automaton) == before


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Automaton([], SCHEME), "at least one action"),
        (lambda: Automaton(0, SCHEME), "at least 1"),
        (lambda: Automaton(["a", "a"], SCHEME), "already an action"),
        (lambda: Automaton({"a", "b"}, SCHEME), "must be a list"),
        (lambda: Automaton(2, 0.1), "expected a scheme"),
        (lambda: Automaton(2, RewardInaction), "expected a scheme"),
        (lambda: Automaton(2, SCHEME, start=[1]), "must hold 2"),
        (lambda: Automaton(2, SCHEME, start=[0.5, 0.6]), "add up to 1"),
        (lambda: Automaton(2, SCHEME, start={0: 0.5, 1: 0.5}), "must be a list"),
        (lambda: Automaton(2, SCHEME, seed=-1), "seed"),
        (lambda: Automaton(3, LinearEM(0.5, [0.1, 0.2])), "each of 2 actions"),
        (lambda: Automaton(2, LinearEM(0.5, [0.1, 0.2])).add(2), "each of 2 actions"),
        (lambda: Automaton(1, SCHEME).remove(0), "at least one action"),
        (lambda: Automaton(3, SCHEME).choose(np.array([False, False, True])), "mask"),
    ],
)
def test_an_impossible_automaton_is_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_truth_values_may_be_actions():
    assert Automaton([False, True], SCHEME).choose([True]) is True


def test_the_package_imports_no_graphs_plots_or_simulator():
    code = "import sys, routing.automata; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"networkx", "matplotlib", "simpy", "scipy.stats"}.isdisjoint(loaded)
