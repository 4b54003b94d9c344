"""Columns are NumPy views, and none can dangle or write behind a snapshot's back."""

import contextlib
import gc
import pickle
import threading

import numpy as np
import pytest

import sheaf_ecs as sheaf


def only_chunk(world, *terms, **options):
    [chunk] = world.query(*terms).chunks(**options)
    return chunk


def test_a_view_is_the_column_itself(world, Position, ids):
    chunk = only_chunk(world, Position)
    assert np.shares_memory(chunk[Position].x, only_chunk(world, Position)[Position].x)
    chunk[Position].x[1] = 10
    chunk[Position].x *= 2
    chunk[Position].y = chunk[Position].x[::-1]
    chunk[Position].x = chunk[Position].x[::-1]
    assert world.get(ids, Position)["x"].tolist() == [8, 6, 4, 20, 0]
    assert world.get(ids, Position)["y"].tolist() == [8, 6, 4, 20, 0]


KEEPERS = {
    "array": lambda view: view,
    "slice": lambda view: view[1:][::2],
    "memoryview": memoryview,
    "iterator": lambda view: view.flat,
    "other type": lambda view: view.view(np.uint8).reshape(-1, 8).T,
    "buffer": lambda view: np.frombuffer(view),
    "dlpack": lambda view: view.__dlpack__(),
    "base": lambda view: view.base,
}


@pytest.mark.parametrize("keep", KEEPERS.values(), ids=KEEPERS)
def test_whatever_keeps_a_view_stops_calls_that_it_would_outlive(world, Position, ids, keep):
    before = world.snapshot()
    kept = keep(only_chunk(world, Position)[Position].x)
    with pytest.raises(sheaf.ViewError, match=r"`Position.x` from .*test_views.py:\d+ is alive"):
        world.restore(before)
    del kept
    world.restore(before)


def test_every_call_that_moves_or_copies_rows_is_stopped(world, Position, ids, tmp_path):
    Tag = world.component("Tag")
    visit = world.query(Position).system(sheaf.kernel(lambda agent: None))
    view = only_chunk(world, Position)[Position].x
    with sheaf.Inspector(world) as inspector:
        for call in (
            lambda: world.spawn(Position),
            lambda: world.spawn_table(world.to_arrow()),
            lambda: world.insert(ids, Tag),
            lambda: world.remove(ids, Position),
            lambda: world.despawn(ids),
            lambda: world.save(tmp_path / "world.sheaf"),
            lambda: pickle.dumps(world),
            lambda: sheaf.Schedule(len).step(world),
            lambda: visit(world),
            world.snapshot,
            world.checksum,
            world.tick,
            inspector.poll,
        ):
            with pytest.raises(sheaf.ViewError, match="help: `del` the view"):
                call()
    assert view.tolist() == [0, 1, 2, 3, 4]


def test_cell_values_follow_the_same_rules(world):
    view = world.cell_values("Grass", (2, 2)).array[0]
    with pytest.raises(sheaf.ViewError, match="`Grass`"):
        world.snapshot()
    with pytest.raises(sheaf.ViewError, match="`Grass`"):
        world.resource("CellArrays")["0"] = {}
    assert view.tolist() == [0, 0]


def test_a_chunk_from_before_a_snapshot_lends_nothing(world, Position, ids):
    columns = only_chunk(world, Position)[Position]
    world.snapshot()
    with pytest.raises(sheaf.ViewError, match=r"call `chunks\(\)` again"):
        columns.x += 1


def test_writes_through_views_reach_checksums_and_are_undone(world, Position):
    ids = world.spawn(Position, count=10_000)
    for row in (0, 5_000, 9_999):
        before = world.snapshot()
        checksum = world.checksum()
        only_chunk(world, Position)[Position].y[row] = 1
        assert world.checksum() != checksum
        assert world.snapshot().fork().get(ids[row], Position)["y"] == 1
        world.restore(before)
        assert world.checksum() == checksum
        assert not world.get(ids, Position)["y"].any()


def test_a_view_keeps_its_world_alive():
    world = sheaf.World()
    Position = world.component("Position", x=float)
    world.spawn({Position: {"x": np.arange(100_000)}})
    view = only_chunk(world, Position)[Position].x
    del world
    gc.collect()
    others = [np.full(100_000, -1.0) for _ in range(20)]
    assert view[-1] == 99_999 != others[0][-1]


def test_a_view_that_only_garbage_holds_is_no_obstacle(world, Position, ids):
    cycle = [only_chunk(world, Position)[Position].x]
    cycle.append(cycle)
    del cycle
    assert len(world.snapshot()) == 5


def test_bools_ids_and_strings_cannot_be_given_invalid_bits(world, ids):
    Odd = world.component("Odd", flag=bool, other=sheaf.Entity, text=str)
    world.insert(ids, Odd)
    columns = only_chunk(world, Odd)[Odd]
    for name in ("flag", "other"):
        with pytest.raises(ValueError, match="WRITEABLE"):
            columns[name].setflags(write=True)
        with pytest.raises(ValueError, match="read-only"):
            columns[name].view(np.uint8)[0] = 7
    with pytest.raises(ValueError, match="read-only"):
        columns.text[0] = "lost"
    with pytest.raises(sheaf.MissingError):
        columns.other = 0
    columns.flag = np.full(5, 7, np.uint8).view(bool)
    columns.other = ids[::-1]
    columns.text = list("abcde")
    assert columns.flag.view(np.uint8).tolist() == [1] * 5
    assert world.get(ids[0], Odd) == {"flag": True, "other": ids[4], "text": "a"}


def test_read_only_chunks_write_nothing_and_mark_nothing(world):
    Heat = world.component("Heat", tracked=True, kelvin=float)
    world.spawn(Heat)
    changed = world.query(changed=Heat, since=world.tick())
    columns = only_chunk(world, Heat, readonly=True)[Heat]
    with pytest.raises(ValueError, match="WRITEABLE"):
        columns.kelvin.setflags(write=True)
    with pytest.raises(ValueError, match="read-only"):
        columns.kelvin = 1
    assert len(changed) == 0
    only_chunk(world, Heat)[Heat].kelvin += 1
    assert len(changed) == 1


def test_optional_and_sparse_components_have_views_where_they_are(world, Position, ids):
    Burning = world.component("Burning", sparse=True, heat=1.0)
    world.insert(ids[[3, 1]], Burning)
    for chunk in world.query(Position, optional=Burning).chunks():
        if Burning in chunk:
            chunk[Burning].heat += chunk[Position].x
        else:
            with pytest.raises(sheaf.MissingError, match="in chunk"):
                chunk[Burning]
    assert world.get(ids[[1, 3]], Burning)["heat"].tolist() == [2, 4]


def test_an_index_sees_writes_through_views_that_outlive_a_search(world, Position, ids):
    space = world.spatial_index(Position)
    chunk = only_chunk(world, Position)

    def finds(row, x):
        return space.within((x, 0), 0.1).entity.tolist() == [ids[row]]

    assert finds(0, 0)
    chunk[Position].x[0] = 50
    assert finds(0, 50)
    view = chunk[Position].x
    for x in (60, 70):
        view[1] = x
        assert finds(1, x)
    view[2] = 80
    del view
    world.snapshot()
    assert finds(2, 80)


def test_threads_take_turns_and_lose_nothing(world, Position):
    spawned = []

    def work():
        for _ in range(6):
            try:
                spawned.extend(world.spawn(Position, count=50))
                for chunk in world.query(Position).chunks():
                    chunk[Position].x += 1
                world.checksum()
            except sheaf.ViewError:
                pass

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(world) == len(set(spawned)) > 0
    assert pickle.loads(pickle.dumps(world)).checksum() == world.checksum()


def test_a_call_from_inside_another_raises_instead_of_hanging(world):
    class Meddler:
        def tolist(self):
            return str(world.spawn())

    with pytest.raises(sheaf.BusyError, match="middle of another call"):
        world.spawn({world.component("Note", text=str): {"text": [Meddler()]}})
    assert len(world) == 0


def test_ufunc_at_cannot_write_what_is_read_only(world):
    Note = world.component("Note", about=sheaf.Entity, weight=float)
    notes = world.spawn(Note)
    before = world.checksum()
    for chunk in world.query(Note).chunks():
        with contextlib.suppress(ValueError):
            np.multiply.at(chunk[Note].about, [0], 0)
    for chunk in world.query(Note).chunks(readonly=True):
        with contextlib.suppress(ValueError):
            np.add.at(chunk[Note].weight, [0], 5.0)
    assert world.get(notes[0], Note) == {"about": sheaf.DANGLING, "weight": 0.0}
    assert world.checksum() == before
