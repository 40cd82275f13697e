"""A scenario's trip times as time passes, with its events marked."""

import numpy as np
from matplotlib.axes import Axes

from routing.report.figures import axes_or_new, plain_label
from routing.simulation.running import Outcome, TripRecord

_TRIPS_PER_POINT = 25
_MOST_POINTS = 200
_MOST_LABELS = 12


def plot_timeline(outcome: Outcome, ax: Axes | None = None) -> Axes:
    """Plot each flow's mean trip time by departure, beside the oracle's expected time."""
    ax = axes_or_new(ax)
    for flow in outcome.flows:
        trips = [trip for trip in outcome.trips if trip.flow == flow.flow]
        name = flow.flow if flow.learner in flow.flow else f"{flow.flow} ({flow.learner})"
        _plot_flow(ax, trips, plain_label(name))
    _mark_events(ax, outcome)
    if any(trip.oracle_cost is not None for trip in outcome.trips):
        ax.plot([], [], "k--", linewidth=1, label="Oracle")
    if any(flow.stranded for flow in outcome.flows):
        ax.plot([], [], "kx", label="Stranded")
    ax.set(xlim=(0, outcome.duration), xlabel="Time of departure", ylabel="Mean trip time")
    ax.set_title(plain_label(outcome.title, longest=80))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)
    return ax


def _plot_flow(ax: Axes, trips: list[TripRecord], label: str) -> None:
    arrived = np.array([(trip.departed, trip.time) for trip in trips if not trip.stranded])
    points = min(_MOST_POINTS, -(-len(arrived) // _TRIPS_PER_POINT))
    means = [group.mean(axis=0) for group in np.array_split(arrived, points)] if points else []
    (line,) = ax.plot(*np.reshape(means, (-1, 2)).T, ".-", markersize=2, linewidth=1.3, label=label)

    oracle = np.array([trip.oracle_cost for trip in trips], float)
    departures = [trip.departed for trip in trips]
    ax.plot(departures, oracle, "k--", drawstyle="steps-post", linewidth=1)
    stranded = [trip.departed for trip in trips if trip.stranded]
    at_foot = ax.get_xaxis_transform()
    ax.plot(stranded, [0.03] * len(stranded), "x", color=line.get_color(), transform=at_foot)


def _mark_events(ax: Axes, outcome: Outcome) -> None:
    along_time = ax.get_xaxis_transform()
    labels: dict[float, list[str]] = {}
    for event in outcome.events:
        if event.scheduled:
            labels.setdefault(event.time, []).append(event.label)
    for time, texts in labels.items():
        ax.axvline(time, color="grey", linewidth=0.8)
        if len(labels) <= _MOST_LABELS:
            text = plain_label(", ".join(texts))
            style = {"rotation": 90, "ha": "right", "va": "top", "color": "dimgrey"}
            backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
            ax.text(time, 0.98, text, style, fontsize="small", transform=along_time, bbox=backing)
    if random := [event.time for event in outcome.events if not event.scheduled]:
        tops, label = [0.99] * len(random), "Failure or repair"
        ax.plot(random, tops, "|", color="grey", transform=along_time, label=label)
