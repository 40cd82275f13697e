"""The lengths of edges, from the coordinates of their ends."""

import math

from routing.errors import InputError
from routing.formats.listing import Listing, Weights

EARTH_RADIUS_KM = 6371.0088

Point = tuple[float, float]


def distances(listing: Listing) -> Weights:
    """Measure each edge. One with an end that has no coordinates has no cost."""
    nodes = listing.nodes.attributes
    points = {name: (node["x"], node["y"]) for name, node in nodes.items() if "x" in node}
    if not points:
        raise InputError("--weight distance needs the nodes' coordinates, and there are none")
    on_earth = _are_degrees(list(points.values()), listing)
    measure = _great_circle if on_earth else math.dist
    lengths = [
        measure(points[u], points[v]) if u in points and v in points else None
        for u, v in zip(listing.sources, listing.targets, strict=True)
    ]
    kind = "great-circle distance in km" if on_earth else "straight-line distance"
    return Weights(f"{kind}, from the nodes' coordinates", lengths)


def _are_degrees(points: list[Point], listing: Listing) -> bool:
    if not all(abs(x) <= 360 and abs(y) <= 90 for x, y in points):
        return False
    if listing.nodes.in_degrees or "4326" in str(listing.about.get("crs")):
        return True
    # A drawing starts near its origin or has round figures. A real place does neither.
    extent = max(max(axis) - min(axis) for axis in zip(*points, strict=True))
    precise = sum(round(x, 2) != x for x, _ in points) > len(points) / 2
    return precise and extent < min(math.hypot(x, y) for x, y in points)


def _great_circle(start: Point, end: Point) -> float:
    lon1, lat1, lon2, lat2 = map(math.radians, start + end)
    across = math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    haversine = math.sin((lat2 - lat1) / 2) ** 2 + across
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(min(1.0, haversine)))
