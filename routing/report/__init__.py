"""Plots and the HTML page. Each plot draws on the axes given, or on new ones, and returns them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from routing.report.comparisons import plot_gap, plot_regret
    from routing.report.convergence import plot_convergence, plot_probabilities
    from routing.report.costs import plot_route_costs
    from routing.report.network import plot_network
    from routing.report.papers import plot_em_variance, plot_fig1, plot_scheduler, plot_tables
    from routing.report.timeline import plot_timeline

# Names load on first use, so that nobody waits for matplotlib who does not plot.
_EXPORTS = {
    "comparisons": "plot_gap plot_regret",
    "convergence": "plot_convergence plot_probabilities",
    "costs": "plot_route_costs",
    "network": "plot_network",
    "papers": "plot_em_variance plot_fig1 plot_scheduler plot_tables",
    "timeline": "plot_timeline",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = [
    "plot_convergence",
    "plot_em_variance",
    "plot_fig1",
    "plot_gap",
    "plot_network",
    "plot_probabilities",
    "plot_regret",
    "plot_route_costs",
    "plot_scheduler",
    "plot_tables",
    "plot_timeline",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'routing.report' has no attribute {name!r}")
    return getattr(import_module(f"routing.report.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
