"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_READING = "Reading the network"

Network = Annotated[
    str, Argument(metavar="NETWORK", help="A network file, or the name of a bundled one: fig1.")
]
Source = Annotated[str | None, Option(help="The node where trips start.")]
Target = Annotated[str | None, Option(help="The node where trips end.")]
Seed = Annotated[int | None, Option(help="Repeats a run exactly. Default: a fresh one, reported.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Out = Annotated[Path | None, Option(metavar="FOLDER", help="Write data and plots to this folder.")]

Tolerance = Annotated[
    float, Option(help="A route this much dearer than the best, as a share, is good enough.")
]
Confidence = Annotated[float, Option(help="How sure to be that the route is good enough.")]
Rarest = Annotated[float, Option(help="Sample enough to meet a delay of this probability.")]
MaxTrips = Annotated[
    int | None, Option(metavar="N", help="Stop after this many trips. Default: by learner.")
]

Weight = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="The column that holds the costs, or 'hops' or 'distance'.",
        rich_help_panel=_READING,
    ),
]
Cv = Annotated[
    float | None,
    Option(
        help="Make plain numbers the means of random costs with this coefficient of variation.",
        rich_help_panel=_READING,
    ),
]
Undirected = Annotated[
    bool, Option("--undirected", help="Every edge runs both ways.", rich_help_panel=_READING)
]
Repeats = Annotated[
    str | None,
    Option(
        metavar="samples|parallel",
        help="Whether rows that repeat an edge are measurements or parallel edges.",
        rich_help_panel=_READING,
    ),
]
Missing = Annotated[
    str | None,
    Option(metavar="drop", help="Leave out edges that have no cost.", rich_help_panel=_READING),
]
Flows = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="TNTP link volumes: the congested time becomes the mean.",
        rich_help_panel=_READING,
    ),
]
