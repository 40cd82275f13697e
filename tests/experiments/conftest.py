import networkx as nx
import numpy as np
import pytest

import routing


@pytest.fixture(scope="session")
def fig1():
    return routing.load("fig1")


@pytest.fixture
def fork():
    """Edge 0 goes straight to z and costs 3 on average. Edges 1 and 2 go by m, and cost 2."""
    graph = nx.DiGraph(source="a", target="z")
    graph.add_edge("a", "z", weight=routing.uniform(2, 4))
    graph.add_edge("a", "m", weight=routing.uniform(0, 2))
    graph.add_edge("m", "z", weight=routing.uniform(0, 2))
    return graph


@pytest.fixture
def guesser():
    """Make learners for `fork` that toss a coin, take that route ten times, and stop."""

    def make(chance_right=0.5, on_start=lambda task: None):
        class Guesser:
            def __init__(self, task):
                on_start(task)
                right = np.random.default_rng(task.seed).random() < chance_right
                self.route, self.trips = [1, 2] if right else [0], 0

            def propose(self, origin, limit):
                return routing.Trips.of([self.route])

            def observe(self, trips, costs):
                self.trips += 1

            def answer(self):
                return routing.Answer(self.route, np.float32(1), done=self.trips == 10)

        return Guesser

    return make
