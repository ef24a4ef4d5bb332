from collections.abc import Sequence

from vlrl import Box, Point, Sample, Score, reward


@reward(needs=("boxes", "polygons"))
def click(sample: Sample) -> Score:
    """1 when the predicted point, or the centre of the predicted box, lies in the target.

    Polygons, being the finer outline, are the target where a row has boxes as well.
    """
    polygons, boxes = sample.target.get("polygons"), sample.target.get("boxes") or []
    point = sample.point()
    if point is None and sample.boxes() == []:
        absent = not polygons and not boxes
        verdict = "rightly" if absent else "wrongly"
        return Score(float(absent), parsed=[], reason=f"{verdict} says that nothing matches")
    if point is None:
        return Score(0.0, reason="no single point could be read", unparsed=True)
    if polygons:
        hit = any(_in_polygon(point, polygon) for polygon in polygons)
    else:
        hit = any(Box(*box).contains(*point) for box in boxes)
    return Score(float(hit), parsed=point, reason="inside the target" if hit else "a miss")


def _in_polygon(point: Point, polygon: Sequence[Sequence[float]]) -> bool:
    """The even-odd rule, with edges included as they are for a box."""
    corners = [(x - point.x, y - point.y) for x, y in polygon]  # the point is now the origin
    inside = False
    for (ax, ay), (bx, by) in zip(corners, corners[1:] + corners[:1], strict=True):
        cross = ax * by - ay * bx
        if cross == 0 and ax * bx + ay * by <= 0:
            return True
        if (ay > 0) != (by > 0) and cross / (by - ay) > 0:  # the edge passes on the right
            inside = not inside
    return inside
