"""Read and write network files.

`content` tells the format from the bytes. That format's reader makes a `Listing` of what the file
says. `weights` turns its attributes into costs, and `building` its rows into a networkx graph.
"""

from routing.formats.listing import Options
from routing.formats.loading import load, read
from routing.formats.saving import save

__all__ = ["Options", "load", "read", "save"]
