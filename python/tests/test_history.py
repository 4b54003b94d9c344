"""Schedules, snapshots, saves, pickles, the recorder and the inspector."""

import contextlib
import copy
import http.client
import os
import pickle
import shutil
import signal
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

import sheaf_ecs as sheaf


def drift(world):
    Position = world.component("Position")
    for chunk in world.query(Position).chunks():
        chunk[Position].x += world.random.stream(chunk.ids).normal()


def test_systems_run_by_phase_order_and_condition():
    world = sheaf.World(step=0.5)
    log = []
    schedule = sheaf.Schedule()
    for name, options in {
        "draw": {"phase": "last"},
        "move": {},
        "steer": {"before": "move"},
        "even": {"run_if": lambda world: world.time.steps % 2 == 0},
        "start": {"phase": "startup"},
    }.items():
        schedule.add(lambda world, name=name: log.append(name), name=name, **options)
    schedule.run(world, 1.1)
    schedule.step(world)
    assert " ".join(log) == "start steer move steer move even draw steer move"
    assert world.time[:2] == (3, 1)
    with pytest.raises(sheaf.SheafError, match="nothing"):
        sheaf.Schedule().add(len, after="nothing").step(world)


def test_an_exception_comes_out_of_its_step_and_leaves_all_usable(world):
    def fail(world):
        raise KeyError("mine")

    schedule = sheaf.Schedule(fail, lambda world: world.spawn())
    for steps in (1, 2):
        with pytest.raises(KeyError, match="mine"):
            schedule.step(world, 5)
        assert len(world) == world.time.steps == steps


def test_a_system_cannot_step_its_world_or_edit_its_schedule(world, tmp_path):
    with pytest.raises(sheaf.BusyError, match="already running on this world"):
        sheaf.Schedule(sheaf.Schedule(len).step).step(world)
    schedule = sheaf.Schedule(lambda _: schedule.add(len))
    with pytest.raises(sheaf.BusyError, match="the schedule is running"):
        schedule.step(world)
    with pytest.raises(sheaf.SheafError, match="frame"):
        sheaf.Schedule(lambda world: world.save(tmp_path / "half.sheaf")).step(world)


def test_a_view_that_a_system_keeps_stops_the_next_that_spawns(world, Position, ids):
    kept = []

    def keep(world):
        kept.extend(chunk[Position].x for chunk in world.query(Position).chunks())

    with pytest.raises(sheaf.ViewError):
        sheaf.Schedule(keep, lambda world: world.spawn(Position, count=9999)).step(world)
    assert kept[0].tolist() == [0, 1, 2, 3, 4]


def test_ctrl_c_stops_a_schedule(world):
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        sheaf.Schedule().step(world, 10**12)
    assert world.time.steps > 0


def test_a_restore_a_fork_a_save_and_a_pickle_all_go_on_alike(world, ids, tmp_path):
    schedule = sheaf.Schedule(drift)
    schedule.step(world, 3)
    world.save(tmp_path / "world.sheaf")
    snapshot = world.snapshot()
    others = [snapshot.fork(), sheaf.World.load(tmp_path / "world.sheaf"), copy.deepcopy(world)]
    schedule.step(world, 3)
    expected = world.checksum()
    world.restore(snapshot)
    assert world.checksum() != expected
    for other in [world, *others]:
        pickle.loads(pickle.dumps(schedule)).step(other, 3)
        assert other.checksum() == expected


def test_a_pickle_has_every_kind_of_definition(world, Position, ids):
    Unused = world.component("Unused", sparse=True, value=3)
    Glow = world.component("Glow", transient=True, level=float)
    Likes = world.relation("Likes", exclusive=True, much=1.0)
    world.relation("Spare")
    world.relate(ids[0], Likes, ids[1])
    world.insert(ids, Glow)
    world.resource("Rules", speed=1.0).speed = 2
    world.cell_values("Grass", (2, 3)).array = 4
    twin, query = pickle.loads(pickle.dumps((world, world.query(Position))))
    assert twin.checksum() == world.checksum()
    assert (twin.resource("Rules").speed, twin.cell_values("Grass").array.sum()) == (2, 24)
    assert not twin.has(ids, Glow).any()
    twin.relate(ids[0], Likes, ids[2])
    assert twin.targets(ids[0], Likes).tolist() == [ids[2]]
    assert twin.get(twin.spawn(Unused, Position)[0], Unused) == {"value": 3}
    assert len(query) == 6


def test_a_pickle_has_loaded_types_that_are_no_longer_in_use(world, Position, ids, tmp_path):
    Holds = world.relation("Holds", one_to_one=True, grip=2)
    world.relate(ids[0], Holds, ids[1])
    world.save(tmp_path / "world.sheaf")
    loaded = sheaf.World.load(tmp_path / "world.sheaf")
    loaded.spatial_index(Position)
    loaded.despawn(ids)
    twin = pickle.loads(pickle.dumps(loaded))
    new = twin.spawn(Position, count=3)
    assert len(twin.spatial_index(Position).pairs(0).entity) == 3
    twin.relate(new[:2], Holds, new[2])
    assert twin.links(Holds)[2]["grip"].tolist() == [2]


def test_bad_files_and_foreign_snapshots_are_refused(world, ids, tmp_path):
    path = tmp_path / "world.sheaf"
    with pytest.raises(FileNotFoundError, match=r"world\.sheaf"):
        sheaf.World.load(path)
    world.save(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(sheaf.SaveError):
        sheaf.World.load(path)
    with pytest.raises(sheaf.SheafError):
        sheaf.World().restore(world.snapshot())


def rust_peer(*arguments):
    """Runs tests/peer.rs, and gives the checksum that it prints."""
    manifest = Path(__file__).parents[1] / "Cargo.toml"
    cargo = ["cargo", "run", "--quiet", "--manifest-path", manifest, "--example", "peer", "--"]
    program = [os.environ["SHEAF_PEER"]] if "SHEAF_PEER" in os.environ else cargo
    return int(subprocess.check_output([*program, *arguments]))


def test_a_save_from_rust_can_be_read_changed_and_handed_back(tmp_path):
    path = tmp_path / "fleet.sheaf"
    checksum = rust_peer("write", path)
    world = sheaf.World.load(path)
    assert world.checksum() == checksum
    Ship = world.components["Ship"]
    flagship, escort = world.query(Ship).ids()
    assert world.get(escort, Ship) == {
        "name": "Tern",
        "sign": "T",
        "at": {"x": 3.0, "y": 4.0},
        "order": {"Follow": {"leader": flagship}},
        "cargo": {"ore": 2},
    }
    for chunk in world.query(Ship).chunks():
        chunk[Ship]["at.x"] += 10
        with pytest.raises(ValueError, match="WRITEABLE"):
            chunk[Ship].sign.setflags(write=True)
        with pytest.raises(sheaf.DataError, match="not a character"):
            chunk[Ship].sign = np.full(2, 0xD800, np.uint32).view("U1")
    world.set(flagship, {Ship: {"order": {"Follow": {"leader": escort}}, "cargo": {"tea": 1}}})
    world.relate(flagship, world.relation("Escorts"), escort, distance=9)
    world.resource("Score").points += world.random.integers(1, 2)
    world.save(path)
    assert rust_peer("check-changed", path) == world.checksum()


def test_rust_loads_types_that_python_defined_and_draws_the_same_numbers(world, ids, tmp_path):
    world.set(ids, {world.component("Position"): {"y": world.random.stream(ids).random()}})
    world.save(tmp_path / "world.sheaf")
    assert rust_peer("check-streams", tmp_path / "world.sheaf") == world.checksum()


def test_a_recorder_writes_every_few_steps(world, Position, ids, tmp_path):
    score = world.resource("Score", points=7)
    sources = {"entities": {"walkers": world.query(Position)}, "resources": [score]}
    with sheaf.Recorder(world, tmp_path, **sources, every=2) as recorder:
        recorder.record()
        sheaf.Schedule(drift, recorder).step(world, 4)
    walkers = pyarrow.parquet.read_table(tmp_path / "walkers").to_pydict()
    assert walkers["step"] == [0] * 5 + [2] * 5 + [4] * 5
    assert walkers["Position.x"][-5:] == world.get(ids, Position)["x"].tolist()
    assert pyarrow.parquet.read_table(tmp_path / "resources")["Score.points"].to_pylist() == [7] * 3
    with pytest.raises(sheaf.SheafError, match="closed"):
        recorder.record()


def test_the_inspector_serves_its_page_while_the_world_steps(world, ids):
    with sheaf.Inspector(world) as inspector:
        url = urllib.parse.urlsplit(inspector.url)
        assert url.hostname == "127.0.0.1"
        connection = http.client.HTTPConnection(url.netloc, timeout=10)
        connection.request("GET", f"{url.path}?{url.query}")
        assert b"<html" in connection.getresponse().read()
        start = time.monotonic()
        inspector.run(sheaf.Schedule(drift), 5, rate=100)
        assert world.time.steps == 5
        assert time.monotonic() - start >= 0.04
    with pytest.raises(sheaf.SheafError, match="closed"):
        inspector.poll()


def interrupted(call):
    """Presses Ctrl+C from a Python thread, which gets its turn only once the GIL is released."""
    go = threading.Event()
    presser = threading.Thread(target=lambda: go.wait() and os.kill(os.getpid(), signal.SIGINT))

    def run():
        go.set()
        call()
        presser.join()

    presser.start()
    with pytest.raises(KeyboardInterrupt):
        run()
    presser.join()


def test_ctrl_c_stops_a_large_save_and_leaves_the_old_file(world, tmp_path):
    path = tmp_path / "world.sheaf"
    world.save(path)
    old = path.read_bytes()
    world.spawn(world.component("Name", text="some words"), count=2_000_000)
    interrupted(lambda: world.save(path))
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == old


def test_ctrl_c_stops_a_large_spawn_between_whole_entities(world):
    Name = world.component("Name", text="some words")
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        world.spawn(Name, count=16_000_000)
    assert 0 < len(world) == len(world.query(Name)) < 16_000_000
    assert world.get(world.query(Name).ids()[-1], Name) == {"text": "some words"}


def test_ctrl_c_stops_a_slow_load(world, tmp_path):
    world.spawn(world.component("Number", value=int), count=100_000)
    world.save(tmp_path / "world.sheaf")
    save = (tmp_path / "world.sheaf").read_bytes()
    os.mkfifo(tmp_path / "pipe")
    sent = []

    def trickle():
        with contextlib.suppress(BrokenPipeError), open(tmp_path / "pipe", "wb", 0) as pipe:
            os.kill(os.getpid(), signal.SIGINT)
            for start in range(0, len(save), len(save) // 200):
                sent.append(pipe.write(save[start : start + len(save) // 200]))
                time.sleep(0.02)

    sender = threading.Thread(target=trickle)
    sender.start()
    with pytest.raises(KeyboardInterrupt):
        sheaf.World.load(tmp_path / "pipe")
    sender.join()
    assert sum(sent) < len(save)


def test_the_files_of_release_0_2_still_open(tmp_path):
    specimens = shutil.copytree(Path(__file__).parent / "specimens", tmp_path / "specimens")
    world = sheaf.World.load(specimens / "world.sheaf")
    Boat = world.component("Boat")
    boats = world.query(Boat).ids()
    assert {name: list(one) for name, one in world.get(boats, Boat).items()} == {
        "x": [1.5, 2.5],
        "name": ["Tern", "Auk"],
        "cargo": [[1, 2], []],
    }
    assert world.targets(boats[0], world.relation("Tows")).tolist() == [boats[1]]
    assert world.resource("Wind").speed == 3.0
    assert world.cell_values("Depth").array.tolist() == [[1, 2], [3, 4]]
    assert (world.random.seed, world.time.steps) == (7, 1)

    recorded = pyarrow.parquet.read_table(specimens / "recording/boats")
    again = world.spawn_table(recorded.drop_columns(["step", "timeline"]))
    assert world.get(again, Boat)["name"].tolist() == ["Tern", "Auk"]

    def sail(world, wind):
        return {"miles": -1}

    options = {"workers": 0, "progress": False, "accept_changes": True}
    runs = sheaf.sweep(sail, {"wind": [2, 3]}, specimens / "sweep", **options)
    assert runs.to_table()["miles"].to_pylist() == [20, -1]
