"""The example models keep their rules, and the code of the manual and the docstrings runs."""

import doctest
import importlib
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import flocking
import schelling
import sheaf_ecs as sheaf
import wolf_sheep

PYTHON = Path(__file__).parents[1]


def started(model, **changes):
    world = sheaf.World(seed=3)
    return world, model.set_up(world, **{**model.SIZES["small"], **changes})


def read(world, name):
    return world.get(np.sort(world.query(name).ids()), world.component(name))


@pytest.mark.parametrize("model", [schelling, wolf_sheep, flocking])
def test_a_model_replays_exactly_after_a_restore(model):
    world, schedule = started(model)
    schedule.step(world, 2)
    snapshot = world.snapshot()
    schedule.step(world, 5)
    expected = world.checksum(), model.outcome(world)
    world.restore(snapshot)
    schedule.step(world, 5)
    assert (world.checksum(), model.outcome(world)) == expected


def test_schelling_keeps_one_person_in_a_cell_and_segregates():
    world, schedule = started(schelling)
    assert schelling.outcome(world) == pytest.approx({"happy": 0, "alike": 0.5}, abs=0.05)
    schedule.step(world, schelling.STEPS)
    homes = read(world, "Home")
    assert len(set(zip(homes["x"], homes["y"], strict=True))) == 1000
    assert schelling.outcome(world)["happy"] > 0.95
    assert schelling.outcome(world)["alike"] > 0.7


def test_sheep_and_wolves_gain_energy_only_by_eating():
    world, schedule = started(wolf_sheep, counts=(300, 0), fertilities=(0.5, 0))
    Sheep = world.component("Sheep")
    world.set(world.query(Sheep).ids(), {Sheep: {"energy": 50}})
    schedule.step(world)
    eaten = np.count_nonzero(world.cell_values("Grass").array == 19)
    unchanged, _ = started(wolf_sheep, counts=(300, 0), fertilities=(0.5, 0))
    eaten -= np.count_nonzero(unchanged.cell_values("Grass").array == 20)
    assert read(world, "Sheep")["energy"].sum() == 300 * 49 + 5 * eaten
    assert 400 < len(world) < 500

    world, schedule = started(wolf_sheep, counts=(300, 100), fertilities=(0, 0))
    world.set(world.query(Sheep).ids(), {Sheep: {"energy": 50}})
    energy = read(world, "Wolf")["energy"].sum()
    schedule.step(world)
    eaten = 300 - len(world.query(Sheep))
    assert read(world, "Wolf")["energy"].sum() == energy - 100 + 13 * eaten != energy - 100


def test_flocking_agrees_with_plain_numpy():
    world, _ = started(flocking, side=30.0, birds=60)
    Place, Heading, Habits = map(world.component, ["Place", "Heading", "Habits"])

    def vectors(name):
        return np.column_stack(list(read(world, name).values()))

    places = vectors("Place")
    headings = vectors("Heading")
    for _ in range(3):
        sky = world.spatial_index(Place)
        world.query(Habits).visit(flocking.fly, Place, Heading, Habits, sky, order="id")
        for bird in range(60):
            offsets = (places - places[bird] + 15) % 30 - 15
            distances = np.linalg.norm(offsets, axis=1)
            seen = (distances <= 5) & (np.arange(60) != bird)
            steering = 0.03 * offsets[seen].sum(axis=0) + 0.05 * headings[seen].sum(axis=0)
            steering -= 0.015 * offsets[seen & (distances < 1)].sum(axis=0)
            headings[bird] += steering / max(seen.sum(), 1)
            headings[bird] /= np.linalg.norm(headings[bird])
            places[bird] = (places[bird] + headings[bird]) % 30
    assert_allclose(vectors("Place"), places)
    assert_allclose(vectors("Heading"), headings)


def run_script(path, folder):
    environment = {**os.environ, "MPLBACKEND": "agg"}
    subprocess.run([sys.executable, path], cwd=folder, env=environment, check=True, timeout=600)


def test_the_notebook_sweeps_and_plots(tmp_path):
    run_script(PYTHON / "examples/tolerance.py", tmp_path)
    assert len(list((tmp_path / "tolerance").iterdir())) == 72
    assert (tmp_path / "tolerance.png").read_bytes().startswith(b"\x89PNG")


def test_the_code_of_the_manual_runs(tmp_path):
    page = (PYTHON.parent / "docs/python.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert len(blocks) > 3
    (tmp_path / "manual.py").write_text("\n".join(blocks))
    run_script(tmp_path / "manual.py", tmp_path)


def test_the_examples_in_docstrings_run():
    names = [f"sheaf_ecs.{module.name}" for module in pkgutil.iter_modules(sheaf.__path__)]
    results = [doctest.testmod(importlib.import_module(name)) for name in ["sheaf_ecs", *names]]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 20
