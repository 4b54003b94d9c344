"""Schelling's segregation: people move until enough of their neighbours are of their own group."""

from typing import Any

import numpy as np

import sheaf_ecs as sheaf

STEPS = 20
SIZES: dict[str, dict[str, Any]] = {
    "small": {"side": 40, "people": 1000, "radius": 1, "wanted": 3},
    "large": {"side": 100, "people": 8000, "radius": 2, "wanted": 8},
}


@sheaf.kernel
def settle(agent: int, person: Any, home: Any, town: Any, rules: Any) -> None:
    """Stays for good among enough of the same group, and otherwise moves to any empty cell."""
    me = person[agent]
    if me.happy:
        return
    here = home[agent]
    alike = 0
    for other in town.neighbours((here.x, here.y), rules.radius):
        alike += person[other].group == me.group
    if alike >= rules.wanted:
        me.happy = True
    else:
        here.x, here.y = town.random_empty()


def set_up(world: sheaf.World, side: int, people: int, radius: int, wanted: int) -> sheaf.Schedule:
    """Fills the world, and returns its step."""
    Person = world.component("Person", group=np.uint8, happy=bool)
    Home = world.component("Home", x=np.int32, y=np.int32)
    rules = world.resource("Rules", radius=radius, wanted=wanted)
    town = world.grid(Home, (side, side))
    x, y = town.random_empty(people).T
    world.spawn({Person: {"group": np.arange(people) % 2}, Home: {"x": x, "y": y}})
    return sheaf.Schedule(world.query(Person).system(settle, Person, Home, town, rules))


def outcome(world: sheaf.World) -> dict[str, float]:
    """The share of people who are happy, and the share of neighbours who are of one group."""
    Person = world.component("Person")
    Home = world.component("Home")
    ids = world.query(Person).ids()
    people = world.get(ids, Person)
    homes = world.get(ids, Home)
    origins, others = world.grid(Home).neighbours(np.column_stack([homes["x"], homes["y"]]))
    alike = people["group"][origins] == world.get(others, Person)["group"]
    return {"happy": float(people["happy"].mean()), "alike": float(alike.mean())}


if __name__ == "__main__":
    world = sheaf.World(seed=1)
    set_up(world, **SIZES["large"]).step(world, STEPS)
    print(outcome(world))
