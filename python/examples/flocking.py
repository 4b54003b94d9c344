"""Birds fly towards their neighbours, keep their distance from them, and match their headings."""

import math
from typing import Any

import numpy as np

import sheaf_ecs as sheaf

STEPS = 100
SIZES: dict[str, dict[str, Any]] = {
    "small": {"side": 100.0, "birds": 200, "sight": 5.0},
    "large": {"side": 150.0, "birds": 400, "sight": 15.0},
}


@sheaf.kernel
def fly(bird: int, place: Any, heading: Any, habits: Any, sky: Any) -> None:
    """Steers by the birds in sight, and moves on at once."""
    here = place[bird]
    mine = habits[bird]
    x = y = 0.0
    seen = 0
    for near in sky.within((here.x, here.y), mine.sight):
        if near.entity != bird:
            pull = mine.cohesion
            if near.distance_squared < mine.personal_space**2:
                pull -= mine.separation
            theirs = heading[near.entity]
            x += pull * near.dx + mine.alignment * theirs.x
            y += pull * near.dy + mine.alignment * theirs.y
            seen += 1
    ahead = heading[bird]
    x = ahead.x + x / max(seen, 1)
    y = ahead.y + y / max(seen, 1)
    length = math.sqrt(x * x + y * y)
    if length > 0:
        ahead.x, ahead.y = x / length, y / length
    here.x, here.y = sky.wrap((here.x + ahead.x * mine.speed, here.y + ahead.y * mine.speed))


def set_up(world: sheaf.World, side: float, birds: int, sight: float) -> sheaf.Schedule:
    """Fills the world, and returns its step."""
    Place = world.component("Place", x=float, y=float)
    Heading = world.component("Heading", x=float, y=float)
    weights: dict[str, Any] = {"cohesion": 0.03, "separation": 0.015, "alignment": 0.05}
    Habits = world.component("Habits", speed=1.0, sight=sight, personal_space=1.0, **weights)
    angles = world.random.uniform(0, 2 * np.pi, birds)
    places = {axis: world.random.uniform(0, side, birds) for axis in "xy"}
    world.spawn(Habits, {Place: places, Heading: {"x": np.cos(angles), "y": np.sin(angles)}})
    sky = world.spatial_index(Place, wrapping=(side, side))
    return sheaf.Schedule(world.query(Habits).system(fly, Place, Heading, Habits, sky))


def outcome(world: sheaf.World) -> dict[str, float]:
    """The length of the mean heading, which is 1 if all birds fly the same way."""
    Heading = world.component("Heading")
    headings = world.query(Heading).get(Heading)
    return {"order": math.hypot(headings["x"].mean(), headings["y"].mean())}


if __name__ == "__main__":
    world = sheaf.World(seed=1)
    set_up(world, **SIZES["large"]).step(world, STEPS)
    print(outcome(world))
