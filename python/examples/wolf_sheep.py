"""Sheep eat grass, wolves eat sheep, and both breed and starve."""

from typing import Any

import numpy as np

import sheaf_ecs as sheaf

STEPS = 100
SIZES: dict[str, dict[str, Any]] = {
    "small": {"side": 25, "counts": (60, 40), "fertilities": (0.2, 0.1), "regrowth": 20},
    "large": {"side": 100, "counts": (1000, 500), "fertilities": (0.4, 0.2), "regrowth": 10},
}
MEALS = (5, 13)


@sheaf.kernel
def graze(
    agent: int, sheep: Any, lambs: Any, field: Any, grass: Any, land: Any, random: Any, world: Any
) -> None:
    """A sheep walks, eats any grown grass, and then starves or perhaps has a lamb."""
    me = sheep[agent]
    me.x, me.y = field.random_neighbour((me.x, me.y))
    me.energy -= 1
    if grass[me.x, me.y] == 0:
        grass[me.x, me.y] = land.regrowth
        me.energy += me.meal
    if me.energy < 1:
        world.despawn(agent)
    elif random.random() < me.fertility:
        me.energy /= 2
        sheep[lambs.spawn()] = me


@sheaf.kernel
def hunt(agent: int, wolves: Any, cubs: Any, field: Any, random: Any, world: Any) -> None:
    """A wolf walks, eats a sheep in its cell, and then starves or perhaps has a cub."""
    me = wolves[agent]
    me.x, me.y = field.random_neighbour((me.x, me.y))
    me.energy -= 1
    prey = field.at((me.x, me.y))
    if len(prey):
        world.despawn(prey[0])
        me.energy += me.meal
    if me.energy < 0:
        world.despawn(agent)
    elif random.random() < me.fertility:
        me.energy /= 2
        wolves[cubs.spawn()] = me


def set_up(
    world: sheaf.World,
    side: int,
    counts: tuple[int, int],
    fertilities: tuple[float, float],
    regrowth: int,
) -> sheaf.Schedule:
    """Fills the world, and returns its step. Each pair is for the sheep and for the wolves."""
    random = world.random
    animal: dict[str, Any] = {"x": np.int32, "y": np.int32}
    animal |= {"energy": float, "fertility": float, "meal": float}
    Sheep = world.component("Sheep", **animal)
    Wolf = world.component("Wolf", **animal)
    for species, count, fertility, meal in zip(
        (Sheep, Wolf), counts, fertilities, MEALS, strict=True
    ):
        places = {axis: random.integers(side, size=count) for axis in "xy"}
        energy = random.integers(1, 2 * meal + 1, count)
        world.spawn({species: {**places, "energy": energy, "fertility": fertility, "meal": meal}})
    land = world.resource("Land", regrowth=regrowth)
    field = world.grid(Sheep, (side, side))
    # Each cell has the steps until its grass is grown.
    grass = world.cell_values("Grass", (side, side), np.int32)
    waits = random.integers(1, regrowth + 1, side**2) * random.integers(2, size=side**2)
    grass.array = waits.reshape(side, side)

    def regrow(world: sheaf.World) -> None:
        waits = world.cell_values("Grass").array
        waits -= waits > 0

    lambs = sheaf.Bundle(Sheep)
    cubs = sheaf.Bundle(Wolf)
    return sheaf.Schedule(
        world.query(Sheep).system(graze, Sheep, lambs, field, grass, land, random, world),
        world.query(Wolf).system(hunt, Wolf, cubs, field, random, world),
        regrow,
    )


def outcome(world: sheaf.World) -> dict[str, float]:
    """The numbers of sheep and of wolves, and the share of the grass that is grown."""
    grass = float((world.cell_values("Grass").array == 0).mean())
    return {"sheep": len(world.query("Sheep")), "wolves": len(world.query("Wolf")), "grass": grass}


if __name__ == "__main__":
    world = sheaf.World(seed=1)
    set_up(world, **SIZES["large"]).step(world, STEPS)
    print(outcome(world))
