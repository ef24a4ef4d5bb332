"""Chooses where a supervised answer clicks in a polygon."""

import math
from collections.abc import Iterator, Sequence

from vlrl.records import Point

_ROWS = 15

Edge = tuple[Point, Point]


def point_inside(polygon: Sequence[Sequence[float]]) -> Point:
    """A point far from every edge, so that it is still inside after rounding.

    The centroid would not do: that of a concave shape may lie outside it.
    """
    corners = [Point(x, y) for x, y in polygon]
    edges = list(zip(corners, corners[1:] + corners[:1], strict=True))
    return max(
        _chord_middles(edges),
        key=lambda point: min(_distance(point, edge) for edge in edges),
        default=corners[0],
    )


def _chord_middles(edges: list[Edge]) -> Iterator[Point]:
    top, bottom = min(a.y for a, _ in edges), max(a.y for a, _ in edges)
    for row in range(_ROWS):
        y = top + (bottom - top) * (row + 0.5) / _ROWS
        crossed = [(a, b) for a, b in edges if (a.y > y) != (b.y > y)]
        xs = sorted(a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y) for a, b in crossed)
        for left, right in zip(xs[::2], xs[1::2], strict=True):
            yield Point((left + right) / 2, y)


def _distance(point: Point, edge: Edge) -> float:
    a, b = edge
    dx, dy = b.x - a.x, b.y - a.y
    along = ((point.x - a.x) * dx + (point.y - a.y) * dy) / (dx * dx + dy * dy or 1)
    along = min(max(along, 0), 1)
    return math.dist(point, (a.x + along * dx, a.y + along * dy))
