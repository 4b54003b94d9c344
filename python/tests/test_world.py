"""Components, bundles, queries, relations, resources and random numbers."""

import numpy as np
import pyarrow
import pytest
from numpy.testing import assert_array_equal

import sheaf_ecs as sheaf

NUMBERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
NUMBERS += [np.dtype("f4"), np.dtype("f8")]


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize("sparse", [False, True])
def test_every_number_type_keeps_its_extremes(world, dtype, sparse):
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    given = [limits.min, 1, limits.max]
    Number = world.component("Number", sparse=sparse, value=dtype)
    ids = world.spawn({Number: {"value": given}})
    assert_array_equal(world.get(ids, Number)["value"], np.array(given, dtype), strict=True)


def test_fields_that_are_not_numbers_go_by_value(world, ids):
    Note = world.component(
        "Note", text="blank", about=sheaf.Entity, seen=list[sheaf.Entity], score=float | None
    )
    notes = world.spawn({Note: {"text": ["a", "é"], "seen": [ids[:2], []], "score": [None, 2]}})
    first = {"text": "a", "about": sheaf.DANGLING, "seen": ids[:2].tolist(), "score": None}
    assert world.get(notes[0], Note) == first
    world.set(notes[1], {Note: {"seen": [ids[4]], "about": ids[3]}})
    assert world.get(notes[1], Note) == {"text": "é", "about": ids[3], "seen": [ids[4]], "score": 2}
    assert world.get(world.spawn(Note), Note)["text"].tolist() == ["blank"]


def test_any_kind_of_array_can_be_spawned(world, Position):
    unaligned = np.frombuffer(b"\0" + np.arange(3.0).tobytes(), np.float64, offset=1)
    strided = np.arange(0, 3, 0.5)[::2]
    swapped = np.arange(3, dtype=">f8")
    for xs in (unaligned, strided, swapped, pyarrow.array([0, 1, 2]), (0, 1, 2)):
        assert world.get(world.spawn({Position: {"x": xs}}), Position)["x"].tolist() == [0, 1, 2]
    assert len(world.spawn({Position: {"x": [], "y": 1.0}})) == 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"small": [1, 256]}, "256 does not fit in `Thing.small`"),
        ({"small": -1}, "from 0 to 255"),
        ({"small": 2**70}, "does not fit"),
        ({"small": 1.5}, "takes `u8`, not float64"),
        ({"single": 1e300}, "too large"),
        ({"single": "1"}, "takes `f32`"),
        ({"flag": 2}, "takes `bool`"),
        ({"other": 7}, "is not an id"),
        ({"text": [1]}, "expected `String`"),
        ({"text": [object()]}, "cannot hold a `object`"),
        ({"smal": 1}, "did you mean `small`?"),
        ({"small": [1, 2], "single": [1, 2, 3]}, "3 values for 2 entities"),
        ({"small": [[1]]}, "shape"),
        ({"single": np.ma.masked_invalid([np.nan])}, "masked"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_and_changes_nothing(world, fields, message):
    Thing = world.component(
        "Thing", small=np.uint8, single=np.float32, flag=bool, other=sheaf.Entity, text=str
    )
    before = world.checksum()
    with pytest.raises(sheaf.SheafError, match=message):
        world.spawn({Thing: fields})
    assert world.checksum() == before


def test_absurd_requests_raise_instead_of_aborting(world, Position):
    endless = []
    endless.append(endless)
    with pytest.raises(sheaf.DataError, match="nested too deeply"):
        world.resource("Log", lines=list[int]).lines = endless
    with pytest.raises(sheaf.DataError, match="cannot take"):
        world.spawn(Position, count=10**15)
    with pytest.raises(MemoryError):
        world.random.random(10**17)
    with pytest.raises(MemoryError):
        world.cell_values("Vast", (10**9, 10**9))
    with pytest.raises(sheaf.SheafError):
        world.grid(Position, (10**9, 10**9))


def test_a_second_definition_must_agree_with_the_first(world):
    Heat = world.component("Heat", kelvin=np.float32(293.1))
    assert world.component("Heat") == world.component("Heat", kelvin=np.float32(293.1)) == Heat
    assert world.components == {"Heat": Heat}
    for other in ({"kelvin": float}, {"kelvin": np.float32(1)}, {"sparse": True}):
        with pytest.raises(sheaf.DataError, match="already defined"):
            world.component("Heat", **other)
    for kind in (complex, dict, np.float16, "float32"):
        with pytest.raises(sheaf.DataError, match="help"):
            world.component("Odd", field=kind)


def test_bundles_nest_and_later_values_win(world, Position):
    Tag = world.component("Tag")
    Marker = sheaf.Bundle(Tag, sheaf.Bundle({Position: {"x": 1, "y": 2}}))
    ids = world.spawn(Marker, {Position: {"y": [3, 4]}})
    assert world.get(ids[1], Position) == {"x": 1, "y": 4}
    assert_array_equal(world.query(Marker).ids(), ids)
    world.remove(ids[0], Marker)
    assert world.has(ids, Tag).tolist() == world.has(ids, Position).tolist() == [False, True]


def test_insert_resets_the_other_fields_and_set_leaves_them(world, Position, ids):
    world.set(ids[1], {Position: {"y": 7}})
    world.insert(ids[2], {Position: {"y": 7}})
    assert world.get(ids[1:3], Position)["x"].tolist() == [1, 0]


def test_a_dead_id_fails_the_whole_call(world, Position, ids):
    world.despawn(ids[4])
    before = world.checksum()
    for call in (
        lambda: world.despawn(ids),
        lambda: world.get(ids, Position),
        lambda: world.set(ids, {Position: {"x": 9}}),
        lambda: world.insert(ids, Position),
        lambda: world.remove(ids, Position),
        lambda: world.relate(ids[1:], sheaf.ChildOf, ids[0]),
    ):
        with pytest.raises(sheaf.MissingError, match="4v1"):
            call()
    assert world.checksum() == before
    assert world.contains([0, *ids[3:].tolist(), sheaf.DANGLING]).tolist() == [0, 1, 0, 0]


def test_queries_filter_by_components_text_and_changes(world, Position, ids):
    Red = world.component("Red")
    Heat = world.component("Heat", tracked=True, kelvin=float)
    world.insert(ids[:2], Red)
    world.insert(ids[1:3], Heat)
    world.insert(ids[4], sheaf.Disabled)
    tick = world.tick()
    world.set(ids[2], {Heat: {"kelvin": 5}})

    def rows(*terms, **filters):
        return sorted(ids.tolist().index(id) for id in world.query(*terms, **filters).ids())

    assert rows(Position) == [0, 1, 2, 3]
    assert rows(Position, without=Red) == [2, 3]
    assert rows(any_of=[Red, Heat]) == [0, 1, 2]
    assert rows(Red, "Position.x > 0.5") == [1]
    assert rows(sheaf.Disabled) == [4]
    assert rows(changed=Heat, since=tick) == [2]
    assert rows(added=Heat, since=tick) == []
    with pytest.raises(sheaf.QueryError, match="did you mean `Heat`"):
        world.query("Haet")


def test_tables_go_out_and_come_back(world, Position, ids):
    table = world.query(Position).to_arrow()
    assert table.to_pydict() == {
        "entity": ids.tolist(),
        "Position.x": [0, 1, 2, 3, 4],
        "Position.y": [0] * 5,
    }
    copies = world.spawn_table(table.slice(3))
    assert world.get(copies, Position)["x"].tolist() == [3, 4]
    assert world.to_arrow().num_rows == 7
    assert world.query("Position.x > 9").to_arrow().column_names == table.column_names
    with pytest.raises(sheaf.DataError, match=r"Position\.z"):
        world.spawn_table(pyarrow.table({"Position.z": [1.0]}))


def test_links_carry_fields_and_follow_their_rules(world, ids):
    Owes = world.relation("Owes", amount=np.float32)
    world.relate(ids[0], Owes, ids[1:3], amount=[5, 6])
    assert_array_equal(world.targets(ids[0], Owes), ids[1:3])
    assert_array_equal(world.sources(ids[2], Owes), ids[:1])
    assert world.query("Owes($a, $b).amount > 5").bindings()["b"].tolist() == [ids[2]]
    world.unrelate(ids[0], Owes, ids[1])
    sources, targets, fields = world.links(Owes)
    assert (sources[0], targets[0], fields["amount"].tolist()) == (ids[0], ids[2], [6])

    Knows = world.relation("Knows", symmetric=True)
    world.relate(ids[0], Knows, ids[1])
    assert_array_equal(world.targets(ids[1], Knows), ids[:1])
    with pytest.raises(sheaf.SheafError, match="cycle"):
        world.relate(ids[:2], sheaf.ChildOf, ids[1::-1])
    assert len(world.links(sheaf.ChildOf)[0]) == 0
    world.relate(ids[3], sheaf.ChildOf, ids[4])
    world.despawn(ids[4])
    assert ids[3] not in world


def test_resources_and_cell_values_are_state(world):
    rules = world.resource("Rules", speed=2.0, names=list[str])
    grass = world.cell_values("Grass", (3, 2), np.uint8)
    before = world.snapshot()
    rules.speed += 1
    rules.names = ["a"]
    grass.array[2, 1] = 7
    assert (rules.speed, rules.names, world.cell_values("Grass").array.sum()) == (3, ["a"], 7)
    world.restore(before)
    assert (rules.speed, rules.names, grass.array.sum()) == (2, [], 0)
    with pytest.raises(AttributeError, match="did you mean `speed`"):
        _ = rules.sped
    with pytest.raises(sheaf.DataError, match="assign to its field"):
        world.resource("Rules", speed=5.0, names=list[str])
    with pytest.raises(sheaf.DataError, match="already"):
        world.cell_values("Grass", (2, 3), np.uint8)


def test_a_resource_can_be_defined_again_after_a_restore_has_undone_it(world):
    before = world.snapshot()
    world.resource("Rules", speed=2.0).speed = 5
    world.restore(before)
    assert world.resource("Rules", speed=2.0).speed == 2


def test_random_numbers_have_their_distributions_and_roll_back(world):
    before = world.snapshot()
    first = world.random.random(3)
    world.restore(before)
    assert [world.random.random() for _ in range(3)] == first.tolist()
    assert set(world.random.integers(-2, 3, 500)) == {-2, -1, 0, 1, 2}
    normal = world.random.normal(10, 2, 20_000)
    assert (normal.mean(), normal.std()) == pytest.approx((10, 2), abs=0.05)
    assert len(set(world.random.uniform([0, 0, 0], 1))) == 3
    shuffled = world.random.permutation(50).tolist()
    assert sorted(shuffled) == list(range(50)) != shuffled


def test_a_stream_depends_on_its_entity_and_the_step_alone(world, ids):
    numbers = world.random.stream(ids).random()
    world.random.random(9)
    assert_array_equal(world.random.stream(ids[::-2]).random(), numbers[::-2])
    sheaf.Schedule(len).step(world)
    assert not set(world.random.stream(ids).random()) & set(numbers)


def test_choice_follows_its_chances_and_never_repeats_if_told(world, ids):
    random = world.random
    assert random.choice(ids) in ids
    assert sorted(random.choice(ids, 5, replace=False)) == sorted(ids)
    assert np.bincount(random.choice(2, 4000)) / 4000 == pytest.approx([0.5, 0.5], abs=0.03)
    chances = [0.2, 0, 0.8]
    shares = np.bincount(random.choice(3, 4000, p=chances)) / 4000
    assert shares == pytest.approx(chances, abs=0.03)
    pairs = [tuple(random.choice(3, 2, replace=False, p=chances)) for _ in range(500)]
    assert set(pairs) == {(0, 2), (2, 0)}
    assert pairs.count((2, 0)) / 500 == pytest.approx(0.8, abs=0.06)
    for items, size, replace, p in [
        ([], 1, True, None),
        (3, 3, False, chances),
        (2, 1, True, [1, 1]),
    ]:
        with pytest.raises(sheaf.DataError, match="help"):
            random.choice(items, size, replace, p)


def test_remedies_name_no_call_of_rusts(world, Position, ids):
    import pyarrow

    mistakes = {
        "tracked=True": lambda: len(world.query(changed=Position, since=world.tick())),
        r"snapshot\.fork\(\)": lambda: world.restore(sheaf.World().snapshot()),
        "`before` and `after`": lambda: sheaf.Schedule().add(len, after="other").step(world),
        'phase="fixed_update"': lambda: sheaf.Schedule().add(len, phase="update").step(world),
        "or drop it$": lambda: world.spawn_table(pyarrow.table({"remarks": [1]})),
        "drop the column$": lambda: world.spawn_table(pyarrow.table({"Positon.x": [1]})),
    }
    for remedy, mistake in mistakes.items():
        with pytest.raises(sheaf.SheafError, match=remedy):
            mistake()


def test_a_large_spawn_is_whole_or_changes_nothing(world):
    count = 300_000
    Tag = world.component("Tag", number=int, text=str, note=str | None)
    texts = np.arange(count).astype(str)
    before = world.checksum()
    with pytest.raises(sheaf.DataError, match=r"row 299999 of `Tag\.text`"):
        world.spawn({Tag: {"text": [*texts[1:], None]}})
    assert world.checksum() == before
    ids = world.spawn({Tag: {"number": np.arange(count), "text": texts, "note": "same"}})
    some = world.get(ids[::1000], Tag)
    assert some["text"].tolist() == some["number"].astype(str).tolist() == texts[::1000].tolist()
    assert set(some["note"]) == {"same"}
