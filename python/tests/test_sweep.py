"""Sweeps in this process, in local processes and on a Ray cluster of two nodes."""

import functools
import os
import random
import signal
import sys
import threading
import time
import types
from pathlib import Path

import cloudpickle
import duckdb
import numpy as np
import polars
import pytest

import sheaf_ecs as sheaf

# Workers cannot import this file, just as they cannot import a notebook.
cloudpickle.register_pickle_by_value(sys.modules[__name__])

GRID = {"pace": [1, 2.5], "label": ["a", "b"]}
sweep = functools.partial(sheaf.sweep, progress=False)


@sheaf.kernel
def wander(agent, place, random, pace):
    place[agent].x += random.normal(0.0, pace)


def walk(world, pace, label):
    Position = world.component("Position")
    schedule = sheaf.Schedule(
        world.query(Position).system(wander, Position, world.random, 1.0 * pace)
    )
    for _ in range(2):
        schedule.step(world)
        yield {
            "step": world.time.steps,
            "state": f"{world.checksum():x}",
            "noise": np.random.rand(),  # noqa: NPY002
        }


@pytest.fixture
def warmed(world, ids):
    sheaf.Schedule(len).step(world, 10)
    return world


def logged(folder):
    """A model that leaves a file for each attempt, and obeys the files `die` and `fail`."""

    def model(world, n):
        attempts = len(list(Path(folder).glob(f"attempt-{n}-*")))
        Path(folder, f"attempt-{n}-{attempts}").write_text(str(os.getpid()))
        if n == 1 and attempts < int(Path(folder, "die").read_text()):
            os.kill(os.getpid(), signal.SIGKILL)
        if n == 2 and Path(folder, "fail").exists():
            raise ArithmeticError("bad luck")
        return {"number": world.random.random()}

    Path(folder, "die").write_text("0")
    return model


def attempts(folder):
    return [len(list(folder.glob(f"attempt-{n}-*"))) for n in range(4)]


def test_processes_give_what_this_one_does(warmed, tmp_path):
    checksum = warmed.checksum()
    here = sweep(walk, GRID, tmp_path / "here", replicates=2, world=warmed, workers=0).to_table()
    there = sweep(walk, GRID, tmp_path / "there", replicates=2, world=warmed, workers=2).to_table()
    assert here.equals(there)
    assert here.column_names == ["pace", "label", "replicate", "seed", "step", "state", "noise"]
    assert here["step"].to_pylist() == [11, 12] * 8
    assert len(set(here["state"].to_pylist())) == 16
    assert warmed.checksum() == checksum
    assert polars.read_parquet(tmp_path / "there").shape == (16, 7)
    assert duckdb.sql(f"select sum(pace) from '{tmp_path}/there/*.parquet'").fetchall() == [(28,)]


def test_a_killed_worker_costs_only_its_own_run(tmp_path):
    model = logged(tmp_path)
    (tmp_path / "die").write_text("1")
    table = sweep(model, {"n": range(4)}, tmp_path / "runs", workers=2).to_table()
    assert attempts(tmp_path) == [1, 2, 1, 1]
    assert table.equals(sweep(model, {"n": range(4)}, tmp_path / "calm", workers=0).to_table())


def test_failed_runs_are_reported_and_only_they_are_done_again(tmp_path):
    model = logged(tmp_path)
    (tmp_path / "die").write_text("2")
    (tmp_path / "fail").touch()
    with pytest.raises(sheaf.SweepError, match=r"2 of 3 runs failed.*worker died 2 times"):
        sweep(model, {"n": range(3)}, tmp_path / "runs", workers=1, retries=1)
    with pytest.raises(sheaf.SweepError, match=r"(?s)1 of 3 runs failed.*Traceback.*bad luck"):
        sweep(model, {"n": range(3)}, tmp_path / "runs", workers=1)
    (tmp_path / "fail").unlink()
    (tmp_path / "runs/.run-cut.parquet.partial").write_text("half a file")
    assert sweep(model, {"n": range(4)}, tmp_path / "runs", workers=0).count_rows() == 4
    assert attempts(tmp_path) == [1, 3, 3, 1]
    assert len(list((tmp_path / "runs").iterdir())) == 4


def test_ctrl_c_ends_the_workers_and_keeps_the_finished_runs(tmp_path):
    started = tmp_path / "started"

    def model(world, n):
        if n == 1 and not started.exists():
            started.write_text(str(os.getpid()))
            time.sleep(600)
        return {"process": os.getpid()}

    def interrupt():
        while not (started.exists() and started.read_text()):
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        sweep(model, {"n": [0, 1]}, tmp_path / "runs", workers=1)
    worker = int(started.read_text())
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    resumed = sweep(model, {"n": [0, 1]}, tmp_path / "runs", workers=0).to_table()
    assert resumed["process"].to_pylist() == [worker, os.getpid()]


def test_results_of_any_shape_end_up_with_one_schema(tmp_path):
    def model(world, n):
        table = polars.DataFrame({"v": [0.5]})
        return [[], {"v": 0}, {"v": np.arange(2), "note": "x"}, table, [{"v": None}]][n]

    table = sweep(model, {"n": range(5)}, tmp_path, workers=0).to_table()
    assert table.select(["n", "v", "note"]).to_pydict() == {
        "n": [1, 2, 2, 3, 4],
        "v": [0, 0, 1, 0.5, None],
        "note": [None, "x", "x", None, None],
    }
    assert polars.read_parquet(tmp_path).height == 5


def test_a_folder_is_never_shared_with_another_sweep(world, tmp_path):
    def model(world, n, extra=0):
        return {"v": 1}

    sweep(model, {"n": 1}, tmp_path, workers=0)
    for other in ({"seed": 1}, {"world": world}, {"model": functools.partial(model, extra=1)}):
        with pytest.raises(sheaf.SweepError, match="choose another folder"):
            sweep(**{"model": model, **other}, parameters={"n": 1}, output=tmp_path, workers=0)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(sheaf.SweepError, match="not from a sweep"):
        sweep(model, {"n": 1}, tmp_path, workers=0)


SCRIPT = """
import numba
RATE = 1
UNUSED = 1

class Rules:
    def bonus(self):
        return 10

@numba.njit
def helper(n):
    return n + 100

@sheaf.kernel
def act(agent):
    helper(1000)

def model(world, n):
    import sweep_extras
    values = [RATE * Rules().bonus() for _ in range(n)]
    return {"v": values, "kernel": act.__name__, "scale": sweep_extras.scale}
"""


@pytest.mark.parametrize(
    ("old", "new", "culprit"),
    [
        ("RATE = 1", "RATE = 2", "`script.RATE`"),
        ("return 10", "return 11", "`script.Rules`"),
        ("n + 100", "n - 100", "`script.helper`"),
        ("(1000)", "(1001)", "`script.act`"),
        ('"v"', '"u"', "the model"),
        ("UNUSED = 1", "UNUSED = 2", "`sweep_extras.scale`"),
        ("UNUSED = 1", "# A comment moves every line.\n\nUNUSED = 2", None),
    ],
)
def test_a_sweep_is_not_resumed_after_its_model_changed(tmp_path, monkeypatch, old, new, culprit):
    extras = types.ModuleType("sweep_extras")
    extras.scale = 1
    monkeypatch.setitem(sys.modules, "sweep_extras", extras)

    def run(script, count, **options):
        scope = {"__name__": "script", "sheaf": sheaf}
        exec(script, scope)
        return sweep(scope["model"], {"n": range(1, count + 1)}, tmp_path, workers=0, **options)

    run(SCRIPT, 1)
    changed = SCRIPT.replace(old, new)
    extras.scale += culprit == "`sweep_extras.scale`"
    if culprit is not None:
        with pytest.raises(sheaf.SweepError, match=f"values, of {culprit}\n"):
            run(changed, 2)
    assert run(changed, 2, accept_changes=culprit is not None).count_rows() == 3
    if culprit is not None:
        # The folder now has runs of both versions, and goes on saying so.
        with pytest.raises(sheaf.SweepError, match="accept_changes"):
            run(changed, 2)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("USED = {'wolf': 1, 'sheep': 2}", "'wolf': 1, 'sheep': 2", "'sheep': 2, 'wolf': 1"),
        ("USED = np.sin", "sin", "cos"),
        ("USED = np.float32(0.5)", "32", "64"),
        ("USED = np.zeros(2, [('a', 'f8')])", "'a'", "'b'"),
        ("USED = collections.namedtuple('Pair', 'a b')(1, 2)", "a b", "b a"),
        ("USED = collections.defaultdict(lambda: 1)", "1", "2"),
        ("class Kind(enum.IntEnum):\n A = 1\n def cost(self): return 5\nUSED = Kind.A", "5", "6"),
        ("@numba.njit('f4(f4)')\ndef USED(x): return x", "f4", "i4"),
        ("@numba.njit(fastmath=False)\ndef USED(x): return x", "False", "True"),
        ("def USED(): pass\nUSED.rate = 1", "1", "2"),
        ("USED = random.random", "random.random", "random.getstate"),
        ("USED = np.random.normal", "normal", "uniform"),
    ],
)
def test_a_resume_tells_values_apart_that_only_look_alike(tmp_path, text, old, new):
    def run(script):
        # A new process would seed these anew too.
        random.seed()
        np.random.seed()  # noqa: NPY002
        scope = {"__name__": "script"}
        exec(f"import collections, enum, numba, numpy as np, random\n{script}", scope)
        exec("def model(world, n): return {'v': USED is None}", scope)
        return sweep(scope["model"], {"n": 1}, tmp_path, workers=0)

    run(text)
    assert run(text).count_rows() == 1
    with pytest.raises(sheaf.SweepError, match=r"`script\.USED`"):
        run(text.replace(old, new))


@pytest.mark.parametrize(
    "parameters", [{"n": []}, {"seed": [1]}, {"n": [1, "a"]}, {"n": [len]}, [{"n": 1}, {"m": 1}]]
)
def test_bad_parameters_are_refused_before_any_run(tmp_path, parameters):
    with pytest.raises(sheaf.DataError, match="help"):
        sweep(len, parameters, tmp_path)


def test_the_progress_bar_counts_the_runs_that_were_done_before(tmp_path, capsys):
    for count in (2, 3):
        sheaf.sweep(lambda world, n: {"v": n}, {"n": range(count)}, tmp_path, workers=0)
    assert "2/3" in capsys.readouterr().err


@pytest.fixture(scope="module")
def cluster():
    """Two nodes of one core each, which use only the loopback interface."""
    with pytest.MonkeyPatch.context() as patch:
        # Without this, Ray finds its address by a route to a public server, and listens there.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        assert "ray" not in sys.modules, "Ray reads those settings when it is imported"
        from ray._private.node import Node
        from ray.cluster_utils import Cluster

        # With the dashboard and usage reports off, Ray would still start the dashboard's process,
        # which asks the metadata addresses of the clouds where it is running.
        patch.setattr(Node, "start_api_server", lambda *_, **__: None)
        node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "include_dashboard": False}
        cluster = Cluster(enable_token_auth=False)
        try:
            cluster.add_node(**node, no_monitor=True)
            cluster.add_node(**node)
            yield cluster
        finally:
            cluster.shutdown()


def test_ray_gives_the_same_results(cluster, warmed, tmp_path):
    options = {"replicates": 2, "world": warmed}
    here = sweep(walk, GRID, tmp_path / "here", **options, workers=0).to_table()
    assert sweep(walk, GRID, tmp_path / "ray", **options, ray=cluster.address).to_table() == here


def test_ray_uses_both_nodes_survives_a_killed_worker_and_resumes(cluster, tmp_path):
    import ray

    def meet(world, n):
        """Neither run can end before the other has begun, and each node has room for one."""
        (tmp_path / f"arrived-{n}").touch()
        while not (tmp_path / f"arrived-{1 - n}").exists():
            time.sleep(0.05)
        return {"node": ray.get_runtime_context().get_node_id()}

    ray.init(address=cluster.address)
    try:
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2
        nodes = sweep(meet, {"n": [0, 1]}, tmp_path / "nodes", ray=True).to_table()["node"]
        assert len(nodes.unique()) == 2
        model = logged(tmp_path)
        (tmp_path / "die").write_text("1")
        sweep(model, {"n": range(3)}, tmp_path / "runs", ray=True)
        table = sweep(model, {"n": range(4)}, tmp_path / "runs", ray=True).to_table()
    finally:
        ray.shutdown()
    assert attempts(tmp_path) == [1, 2, 1, 1]
    assert table == sweep(model, {"n": range(4)}, tmp_path / "calm", workers=0).to_table()


@pytest.mark.parametrize(
    "make", [lambda n: types.SimpleNamespace(n=n), lambda n: Path(str(n)), lambda n: {"a", n}]
)
@pytest.mark.parametrize("is_captured", [False, True])
def test_runs_with_other_settings_are_never_taken_for_finished(tmp_path, make, is_captured):
    def sweep_with(settings):
        def captured(world, point):
            return {"settings": str(settings)}

        def fixed(world, point, settings):
            return {"settings": str(settings)}

        model = captured if is_captured else functools.partial(fixed, settings=settings)
        return sheaf.sweep(model, {"point": [1]}, tmp_path, workers=0, progress=False)

    assert sweep_with(make(1)).files == sweep_with(make(1)).files
    with pytest.raises(sheaf.SweepError, match=r"before a change .* of the model"):
        sweep_with(make(2))
