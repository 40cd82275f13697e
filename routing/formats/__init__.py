"""One reader per file format, each returning a networkx graph."""

from routing.formats.loading import load

__all__ = ["load"]
