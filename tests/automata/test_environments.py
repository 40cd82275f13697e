import math
from collections import Counter
from itertools import combinations

import pytest
from pytest import approx

from routing import InputError
from routing.automata import Stationary, Switching


def subset_shares(environment, steps=20_000):
    episode, counts = environment.start(seed=1), Counter()
    for _ in range(steps):
        counts[episode.available] += 1
        episode.respond(episode.available[0])
    return {subset: count / steps for subset, count in counts.items()}


def test_penalties_come_with_their_probability():
    episode = Stationary([0.2, 0.9]).start(seed=1)
    assert episode.available == (0, 1)
    assert sum(episode.respond(0) for _ in range(10_000)) == approx(2000, abs=160)


def test_subsets_of_one_size_are_equally_likely():
    sizes = [0.2, 0.5, 0, 0.3]
    expected = {
        subset: sizes[size - 1] / math.comb(4, size)
        for size in (1, 2, 4)
        for subset in combinations(range(4), size)
    }
    assert subset_shares(Stationary([0.5] * 4, subset_sizes=sizes)) == approx(expected, abs=0.012)


def test_listed_subsets_come_with_their_probabilities():
    subsets = {(0, 2): 0.3, (1,): 0.6, (0, 1, 2): 0.1}
    assert subset_shares(Stationary([0.5] * 3, subsets=subsets)) == approx(subsets, abs=0.014)


def test_phases_take_turns_with_their_own_penalties_and_subsets():
    phases = [[0, 0], Stationary([1, 1], subsets={(0,): 1})]
    episode = Switching(phases, period=[2, 1]).start(seed=1)
    seen = [(episode.available, episode.respond(0)) for _ in range(6)]
    assert seen == [((0, 1), 0), ((0, 1), 0), ((0,), 1)] * 2


def test_an_unavailable_action_gets_no_response():
    episode = Stationary([0.5, 0.5], subsets={(0,): 1}).start()
    with pytest.raises(InputError, match="action 1 is not available"):
        episode.respond(1)
    assert episode.step == 0


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Stationary([]), "must not be empty"),
        (lambda: Stationary([0.5, 1.2]), "from 0 to 1"),
        (lambda: Stationary(0.5), "must be a list"),
        (lambda: Stationary([0, 1], subset_sizes=[1]), "must hold 2"),
        (lambda: Stationary([0, 1], subset_sizes=[0.5, 0.4]), "add up to 1"),
        (lambda: Stationary([0, 1], subset_sizes=[0, 1], subsets={(0,): 1}), "not both"),
        (lambda: Stationary([0, 1], subsets=[(0, 1)]), "must give their probabilities"),
        (lambda: Stationary([0, 1], subsets={(): 1}), "one or more of the actions"),
        (lambda: Stationary([0, 1], subsets={(0, 2): 1}), "actions 0 to 1"),
        (lambda: Switching([], 5), "one or more phases"),
        (lambda: Switching([[0, 1], [0]], 5), "same number of actions"),
        (lambda: Switching([[0, 1]], 0), "period must"),
        (lambda: Switching([[0, 1]], [1, 2]), "1 phases but 2 periods"),
        (lambda: Switching([Switching([[0, 1]], 1)], 1), "stationary environment is needed"),
    ],
)
def test_a_bad_environment_is_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
