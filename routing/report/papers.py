"""Plots of the reproductions. Each draws on the axes given, or on new ones, and returns them."""

import numpy as np
from matplotlib.axes import Axes

from routing.experiments.em_variance import PAPER_MINIMUM, EMVariance
from routing.experiments.scheduler import Scheduler
from routing.experiments.tables import SUBSET_SIZES, Tables
from routing.report.figures import axes_or_new

_SPAN = 2  # Error bars reach this many standard errors each way.


def plot_tables(result: Tables, ax: Axes | None = None) -> Axes:
    """Plot our steps to converge against the rate as lines, and the paper's as points."""
    ax = axes_or_new(ax)
    for table in SUBSET_SIZES:
        rows = [row for row in result.rows if row.table == table]
        rates = [row.rate for row in rows]
        (line,) = ax.plot(rates, [row.steps for row in rows], label=f"Table {table}, ours")
        ax.errorbar(
            rates,
            np.array([row.paper_steps for row in rows], float),
            [_SPAN * row.paper_steps_se for row in rows],
            fmt="o",
            color=line.get_color(),
            markerfacecolor="white",
            markersize=5,
            capsize=3,
            label=f"Table {table}, paper ± {_SPAN} s.e.",
        )
    ax.set(
        xscale="log", yscale="log", xlabel="Rate a", ylabel="Mean steps to a probability of 0.99"
    )
    ax.set_title("Reward-inaction on changing action sets")
    ax.set_xticks(rates, map(str, rates))
    ax.legend(ncols=2, fontsize="small")
    return ax


def plot_em_variance(result: EMVariance, ax: Axes | None = None) -> Axes:
    """Plot the limiting variance against b, capped and as printed, with the exact value at 0."""
    ax = axes_or_new(ax)
    rows = result.rows
    gains = [row.b for row in rows]
    capped = np.transpose([(row.variance, row.variance_se) for row in rows])
    printed = np.transpose([(row.printed_variance, row.printed_variance_se) for row in rows])
    for (variances, errors), style, name in (
        (capped, "o-", "Capped"),
        (printed, "s--", "As printed"),
    ):
        label = f"{name} ± {_SPAN} s.e."
        ax.errorbar(gains, variances, _SPAN * errors, fmt=style, ms=4, capsize=3, label=label)
    exact = f"Exact: {result.exact_variance:.6f}"
    ax.plot(0, result.exact_variance, "k*", markersize=12, zorder=3, label=exact)
    ax.axvline(PAPER_MINIMUM, color="grey", linestyle=":", label="The paper's minimum")
    if negative := [row.b for row in rows if row.negative_share]:
        label = "As printed, runs go below 0"
        ax.axvspan(min(negative), max(gains), color="C1", alpha=0.1, linewidth=0, label=label)
    for row in rows:
        if row.diverged:
            ax.annotate(
                f"{row.diverged:,} diverged,\nleft out",
                (row.b, row.printed_variance),
                xytext=(-4, 6),
                textcoords="offset points",
                horizontalalignment="right",
                fontsize="small",
            )
    ax.set(xlabel="b", ylabel="Limiting variance of the best action's probability")
    ax.set_title(r"The EM scheme $L = 0.6 + b\,p_1 \cdots p_5$")
    ax.legend(loc="lower left", fontsize="small")
    return ax


def plot_scheduler(result: Scheduler, ax: Axes | None = None) -> Axes:
    """Plot each policy's mean waiting and turnaround time."""
    ax = axes_or_new(ax)
    rows = result.rows
    places = np.arange(len(rows))
    waiting = np.transpose([(row.waiting, row.waiting_se) for row in rows])
    turnaround = np.transpose([(row.turnaround, row.turnaround_se) for row in rows])
    for (times, errors), shift, name in (
        (waiting, -0.2, "Waiting"),
        (turnaround, 0.2, "Turnaround"),
    ):
        ax.bar(places + shift, times, 0.4, yerr=_SPAN * errors, capsize=3, label=name)
    ax.set_xticks(places, [row.policy for row in rows])
    ax.set(ylabel=f"Mean time for a job, ms (± {_SPAN} s.e.)", title="Scheduling one CPU")
    ax.legend()
    return ax
