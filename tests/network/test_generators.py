import networkx as nx
import pytest

import routing

KINDS = ["grid", "layered", "geometric"]


def edges(graph):
    return list(graph.edges(data=True))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [2, 3, 12])
def test_the_seed_decides_a_connected_network(kind, size):
    graph = routing.generate(kind, size, seed=1)
    assert nx.has_path(graph, graph.graph["source"], graph.graph["target"])
    assert edges(graph) == edges(routing.generate(kind, size, seed=1))
    assert edges(graph) != edges(routing.generate(kind, size, seed=2))


def test_a_grid_is_networkxs_grid():
    assert nx.is_isomorphic(routing.generate("grid", 4), nx.grid_2d_graph(4, 4).to_directed())


@pytest.mark.parametrize("kind", KINDS)
def test_incidents_add_three_percent_of_twenty_floors_to_their_share_of_edges(kind):
    calm, rough = (routing.generate(kind, 20, incidents=share) for share in (0, 0.2))
    added = [
        (rough.edges[u, v]["weight"].mean - edge["weight"].mean) / edge["floor"]
        for u, v, edge in edges(calm)
    ]
    assert {round(extra, 3) for extra in added} == {0, 0.6}
    assert sum(extra > 0 for extra in added) / len(added) == pytest.approx(0.2, abs=0.04)


def test_floors_can_be_withheld():
    assert not nx.get_edge_attributes(routing.generate("grid", floors=False), "floor")


def test_stored_scenarios_keep_their_networks():
    """A scenario names a generated network by its seed, so these must never change."""
    totals = [
        sum(weight.mean for *_, weight in graph.edges(data="weight"))
        for graph in (routing.generate(kind, 5, seed=1, incidents=0.2) for kind in KINDS)
    ]
    assert totals == pytest.approx([129.1716, 115.23858, 186.76405])


@pytest.mark.parametrize(
    "options", [{"kind": "ring"}, {"size": 1}, {"size": 10**6}, {"incidents": 2}, {"seed": -1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(routing.InputError, match=next(iter(options))):
        routing.generate(**{"kind": "grid"} | options)
