"""Time `routing.load` against networkx's own readers: `python -m benchmarks.loading`."""

import gc
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np

import routing

REPEATS = 3


def random_edges(count: int) -> list[tuple[int, int, float]]:
    """Return distinct edges, four from each node, with seeded ends and costs."""
    generator = np.random.default_rng(0)
    nodes, numbers = count // 4, np.arange(count)
    sources = numbers // 4
    targets = (sources + 1 + numbers % 4 * 100 + generator.integers(100, size=count)) % nodes
    costs = generator.uniform(1, 100, count).round(4)
    return list(zip(sources.tolist(), targets.tolist(), costs.tolist(), strict=True))


def best_times(*readers: Callable[[], nx.Graph]) -> list[float]:
    """Return each reader's best time. They take turns, so that a busy spell slows them alike."""
    best, sizes = [float("inf")] * len(readers), set()
    for _ in range(REPEATS):
        for index, reader in enumerate(readers):
            gc.collect()
            start = time.perf_counter()
            graph = reader()
            best[index] = min(best[index], time.perf_counter() - start)
            sizes.add(graph.number_of_edges())
            del graph
    assert len(sizes) == 1, "the readers disagree"
    return best


def compare(title: str, path: Path, theirs: Callable[[Path], nx.Graph], target: float) -> None:
    """Print both times for one file, and their ratio."""
    ours, baseline = best_times(partial(routing.load, path), partial(theirs, path))
    print(
        f"{title}: {ours:.2f} s, networkx {baseline:.2f} s, "
        f"ratio {ours / baseline:.2f} (target: at most {target})"
    )


def main() -> None:
    """Write the files to a temporary folder and time them."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "network"
        edge_list = partial(nx.read_weighted_edgelist, create_using=nx.DiGraph)
        edges = random_edges(1_000_000)
        path.write_text("".join(f"{u} {v} {cost}\n" for u, v, cost in edges))
        table = Path(folder) / "network.csv"
        rows = (f"{u},{v},{cost}\n" for u, v, cost in edges)
        table.write_text("#source,target,weight\n" + "".join(rows))  # networkx skips a comment.
        del edges
        compare("Edge list, 1,000,000 rows", path, edge_list, 1.0)
        compare("CSV, 1,000,000 rows", table, partial(edge_list, delimiter=","), 1.0)

        graph = nx.DiGraph()
        graph.add_weighted_edges_from(random_edges(100_000))
        nx.write_graphml(graph, path)
        del graph
        compare("GraphML, 100,000 edges", path, nx.read_graphml, 1.3)

        for count in (75_000, 750_000):
            rows = (
                f'{u},{v},"gamma(mean={cost + 1:.4f}, sd={cost / 3:.4f}, shift=1)",1\n'
                for u, v, cost in random_edges(count)
            )
            table.write_text("source,target,weight,floor\n" + "".join(rows))
            [seconds] = best_times(partial(routing.load, table))
            print(
                f"Notation, {count:,} rows: {seconds:.2f} s, {seconds / count * 1e6:.1f} us a row"
            )


if __name__ == "__main__":
    main()
