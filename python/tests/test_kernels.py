"""Kernels: order, searches, births and deaths, and that no mistake in one does harm."""

import collections
import os
import pickle
import random
import signal
import threading
import time
import types

import numba
import numpy as np
import pytest

import sheaf_ecs as sheaf


@sheaf.kernel
def take_turn(agent, turn, counter, random):
    me = turn[agent]
    me.position = counter.turns
    counter.turns += 1
    me.uniform = random.uniform(2, 3)
    me.normal = random.normal(5.0, 2.0)
    me.whole = random.integers(-1, 2) + random.integers(1)


def turns_of(count, seed=1):
    world = sheaf.World(seed=seed)
    Turn = world.component("Turn", position=int, uniform=float, normal=float, whole=np.int8)
    arguments = take_turn, Turn, world.resource("Counter", turns=0), world.random
    ids = world.spawn(Turn, count=count)

    def read():
        turns = world.get(ids, Turn)
        return {**turns, "position": (turns["position"] % count).tolist()}

    return world, ids, arguments, read


def test_each_visit_has_a_new_random_order_that_tables_do_not_affect():
    world, ids, arguments, read = turns_of(50)
    before = world.snapshot()
    orders = []
    for order in ("random", "random", "id"):
        world.query("Turn").visit(*arguments, order=order)
        orders.append(read()["position"])
    assert sorted(orders[0]) == sorted(orders[1]) == orders[2] != orders[0] != orders[1]
    world.restore(before)
    world.insert(ids[::3], world.component("Unused"))
    world.query("Turn").visit(*arguments)
    assert read()["position"] == orders[0]


def test_an_agents_numbers_have_their_distributions_and_ignore_other_systems():
    world, _, arguments, read = turns_of(5000)
    visit = world.query("Turn").system(*arguments)
    before = world.snapshot()
    sheaf.Schedule(visit).step(world)
    drawn = read()
    assert (drawn["uniform"].min(), drawn["uniform"].max()) == pytest.approx((2, 3), abs=0.01)
    assert (drawn["normal"].mean(), drawn["normal"].std()) == pytest.approx((5, 2), abs=0.1)
    assert set(drawn["whole"]) == {-1, 0, 1}
    world.restore(before)
    sheaf.Schedule(lambda world: world.random.random(), visit).step(world)
    assert read()["uniform"].tolist() == drawn["uniform"].tolist()


def test_frames_with_no_step_have_new_numbers_too():
    world, _, arguments, read = turns_of(5)
    schedule = sheaf.Schedule().add(world.query("Turn").system(*arguments), phase="update")
    drawn = set()
    for _ in range(3):
        schedule.run(world, 0.0)
        drawn.update(read()["uniform"])
    assert len(drawn) == 15


def test_a_system_goes_on_alike_in_a_fork_and_after_pickling():
    world, _, arguments, _ = turns_of(20)
    schedule = sheaf.Schedule(world.query("Turn").system(*arguments))
    fork = world.snapshot().fork()
    schedule.step(world, 2)
    schedule.step(fork, 2)
    assert fork.checksum() == world.checksum()
    twin = pickle.loads(pickle.dumps(fork))
    schedule.step(twin)
    assert twin.resource("Counter").turns == 60


@numba.njit
def expect(holds):
    """Numba cannot compile what pytest makes of an `assert`."""
    if not holds:
        raise AssertionError


@sheaf.kernel
def churn(agent, place, space, grid, young, random, world, known, tally):
    """Moves, bears and kills at random, and checks each search against the list `known`."""
    me = place[agent]
    for _ in range(2):
        # The second move writes through a record that was fetched before a search.
        me.x, me.y, me.z = space.wrap((me.x + random.normal(), me.y + 3, me.z - 1))
        near = in_cells = 0
        for other in known[: tally.known]:
            if other in world:
                it = place[other]
                squared = 0.0
                for gap in (abs(it.x - me.x), abs(it.y - me.y), abs(it.z - me.z)):
                    squared += min(gap, 8 - gap) ** 2
                near += squared <= 9
                in_cells += abs(int(it.x) - int(me.x)) <= 1 and abs(int(it.y) - int(me.y)) <= 1
        expect(len(space.within((me.x, me.y, me.z), 3)) == near)
        expect(len(grid.within((int(me.x), int(me.y)), 1)) == in_cells)
    closest = space.nearest((me.x, me.y, me.z), 2)
    expect(closest[0].distance_squared == 0)
    fate = random.integers(4)
    if fate == 0 and len(closest) == 2:
        world.despawn(closest[1].entity)
        expect(closest[1].entity not in place)
        tally.deaths += 1
    elif fate < 3:
        child = young.spawn() if fate == 1 else world.clone(agent)
        expect(place[child].x == (0.5 if fate == 1 else me.x))
        place[child].y = random.uniform(0, 8)
        known[tally.known] = child
        tally.known += 1


def test_searches_see_every_move_birth_and_death_at_once(world):
    Place = world.component("Place", x=float, y=float, z=float)
    Name = world.component("Name", text=str)
    ids = world.spawn({Place: {"x": world.random.uniform(0, 8, 150)}, Name: {"text": "old"}})
    known = np.zeros(2000, np.uint64)
    known[:150] = ids
    tally = world.resource("Tally", known=150, deaths=0)
    space = world.spatial_index(Place, wrapping=(8, 8, 8))
    young = sheaf.Bundle({Place: {"x": 0.5}, Name: {"text": "new"}})
    arguments = Place, space, world.grid(Place, (8, 8)), young, world.random, world, known, tally
    sheaf.Schedule(world.query(Place).system(churn, *arguments)).step(world, 3)
    assert len(world) == tally.known - tally.deaths == len(space.within((0, 0, 0), 99).entity)
    assert tally.deaths > 50
    assert set(world.get(world.query(Place).ids(), Name)["text"]) == {"old", "new"}


@sheaf.kernel
def blunder(agent, which, thing, again, cells, grid, links, world, other):
    me = thing[agent]
    again[agent].count += 1
    if which == 0:
        thing[other].count = 9
    elif which == 1:
        world.despawn(other)
    elif which == 2:
        cells[me.x, 2] = 1
    elif which == 3:
        me.count //= me.x
    elif which == 4:
        me.friend = other
    elif which == 5:
        me.x, me.y = grid.random_empty()
    elif which == 6:
        world.clone(other)
    elif which == 7:
        raise RuntimeError("my own")
    elif which == 8:
        me.x = 2**31 - 1
        me.count = len(grid.neighbours((2**40, -(2**40)), 2**50)) + len(grid.at((me.x, 0)))
    elif which == 9:
        for child in links.sources(agent):
            me.friend = links.targets(child)[0]
        world.despawn(agent)
        # The record outlives its entity.
        me.count += 1
        cells[0, 0] += 1


@pytest.fixture
def scene(world):
    Thing = world.component("Thing", x=np.int32, y=np.int32, count=int, friend=sheaf.Entity)
    first, second, dead = world.spawn(Thing, count=3)
    [bare] = world.spawn()
    world.despawn(dead)
    world.relate(second, sheaf.ChildOf, first)
    arguments = Thing, Thing, world.cell_values("Cells", (2, 2)), world.grid(Thing, (1, 1))
    others = {"first": first, "second": second, "dead": dead, "bare": bare}

    def run(which, other=0):
        other = np.uint64(others.get(other, other))
        world.query(Thing).visit(
            blunder, which, *arguments, sheaf.ChildOf, world, other, order="id"
        )

    return run, lambda: world.get([first, second], Thing)


@pytest.mark.parametrize(
    ("which", "other", "error", "message"),
    [
        (0, "dead", sheaf.MissingError, "2v1"),
        (0, "bare", sheaf.MissingError, "has no `Thing`"),
        (0, 0, sheaf.MissingError, "is not an id"),
        (0, sheaf.DANGLING, sheaf.MissingError, None),
        (1, "dead", sheaf.MissingError, "2v1"),
        (2, 0, IndexError, "out of bounds"),
        (3, 0, ZeroDivisionError, None),
        (5, 0, sheaf.SheafError, "no empty cell"),
        (6, "dead", sheaf.MissingError, "2v1"),
        (6, "first", sheaf.SheafError, "has children"),
        (7, 0, RuntimeError, "my own"),
    ],
)
def test_a_mistake_raises_and_keeps_the_writes_before_it(scene, which, other, error, message):
    run, read = scene
    with pytest.raises(error, match=message):
        run(which, other)
    assert read()["count"].tolist() == [1, 0]


def test_bits_that_are_no_id_never_reach_the_world(scene):
    run, read = scene
    with pytest.raises(sheaf.MissingError, match="is not an id"):
        run(4, 5)
    assert read()["friend"].tolist() == [sheaf.DANGLING] * 2
    run(4, "dead")
    assert read()["count"].tolist() == [2, 2]


def test_far_cells_do_no_harm(scene):
    run, read = scene
    run(8)
    assert read()["x"].tolist() == [2**31 - 1] * 2


def test_an_agent_that_a_cascade_has_ended_gets_no_turn(world, scene):
    run, _ = scene
    run(9)
    assert len(world) == world.cell_values("Cells").array[0, 0] == 1


def test_only_rows_that_differ_count_as_changed(world):
    @sheaf.kernel
    def cap(agent, heat):
        heat[agent].kelvin = min(heat[agent].kelvin, 300)

    Heat = world.component("Heat", tracked=True, sparse=True, kelvin=np.float32)
    ids = world.spawn({Heat: {"kelvin": [200, 400]}})
    changed = world.query(changed=Heat, since=world.tick())
    world.query(Heat).visit(cap, Heat)
    assert changed.ids().tolist() == [ids[1]]


def test_wrong_arguments_and_code_are_explained(world, Position, ids):
    query = world.query(Position)
    with pytest.raises(TypeError, match=r"`@sheaf\.kernel`"):
        query.visit(len)
    with pytest.raises(TypeError, match="missing a required argument: 'turn'"):
        query.visit(take_turn)
    with pytest.raises(TypeError, match="cannot take"):
        query.visit(sheaf.kernel(lambda agent, other: None), sheaf.World())
    with pytest.raises(numba.TypingError, match=r"unknown field 'z'\nhelp: .* x, y"):
        query.visit(sheaf.kernel(lambda agent, place: place[agent].z), Position)
    with pytest.raises(numba.TypingError, match="expected an id"):
        query.visit(sheaf.kernel(lambda agent, place: place[agent * 1.0].x), Position)


@sheaf.kernel
def toil(agent, place, rounds):
    for _ in range(rounds):
        place[agent].x = np.sqrt(place[agent].x + 2.0)


def test_a_long_visit_lets_other_threads_run_and_heeds_ctrl_c(world, Position):
    ids = world.spawn(Position, count=200_000)
    world.query(Position).visit(toil, Position, 0)
    # The timer is Python code, so it fires only if the visit has released the GIL.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        world.query(Position).visit(toil, Position, 20_000)
    assert time.monotonic() - start < 10
    assert 0 < np.count_nonzero(world.get(ids, Position)["x"]) < len(ids)


def test_numbas_own_generators_follow_the_worlds_state():
    @sheaf.kernel
    def roll(agent, dice):
        dice[agent].numpy = np.random.random()  # noqa: NPY002
        dice[agent].python = random.random()

    world = sheaf.World(seed=1)
    Dice = world.component("Dice", numpy=float, python=float)
    (agent,) = world.spawn(Dice)

    def rolled():
        world.query(Dice).visit(roll, Dice)
        return list(world.get(agent, Dice).values())

    before = world.snapshot()
    numbers = rolled() + rolled()
    assert len(set(numbers)) == 4
    world.restore(before)
    assert rolled() + rolled() == numbers


@sheaf.kernel
def drift(agent, place, space, young, random, world):
    me = place[agent]
    me.x, me.y = space.wrap((me.x + random.normal(), me.y + len(space.within((me.x, me.y), 2))))
    fate = random.integers(6)
    if fate == 0:
        world.despawn(agent)
    elif fate == 1:
        young.spawn()


@sheaf.kernel
def shove(agent, place, age, random, world):
    """It moves entities with no index in hand, and `drift` bears and ends holders of `age`."""
    place[agent].y = random.uniform(0, 9)
    age[agent].steps += 1
    if random.integers(20) == 0:
        world.clone(agent)


def test_what_comes_between_two_visits_changes_nothing():
    def run(between):
        world = sheaf.World(seed=5)
        Place = world.component("Place", x=float, y=float)
        Age = world.component("Age", steps=int)
        world.spawn(Age, {Place: {"x": world.random.uniform(0, 9, 300)}})
        space = world.spatial_index(Place, wrapping=(9, 9))
        young = sheaf.Bundle(Place, {Age: {"steps": -1}})
        schedule = sheaf.Schedule(between)
        schedule.add(world.query(Place).system(drift, Place, space, young, world.random, world))
        schedule.add(between)
        old = world.query("Place, Age.steps < 4")
        schedule.add(old.system(shove, Place, Age, world.random, world))
        schedule.step(world, 12)
        assert 100 < len(world) < 2000
        return world.checksum()

    def rewrite(world):
        Place = world.component("Place")
        world.set(world.query(Place).ids(), {Place: world.query(Place).get(Place)})

    others = [len, sheaf.World.to_arrow, sheaf.World.checksum, rewrite]
    assert len({run(between) for between in others}) == 1


@sheaf.kernel
def advance(agent, place):
    place[agent].x += 1


def test_every_call_sees_a_kernels_writes_and_the_kernel_theirs(world, Position, ids, tmp_path):
    query = world.query(Position)
    space = world.spatial_index(Position)
    first = ids[0]

    def loaded():
        world.save(tmp_path / "world.sheaf")
        return sheaf.World.load(tmp_path / "world.sheaf")

    readers = [
        lambda: world.get(first, Position)["x"],
        lambda: next(query.chunks())[Position].x[0],
        lambda: query.to_arrow()["Position.x"][0].as_py(),
        lambda: space.nearest((0, 0), 1).distance[0],
        lambda: len(world.query("Position.x >= 5")),
        lambda: world.snapshot().fork().get(first, Position)["x"],
        lambda: pickle.loads(pickle.dumps(world)).get(first, Position)["x"],
        lambda: loaded().get(first, Position)["x"],
    ]
    for expected, read in enumerate(readers, 1):
        query.visit(advance, Position)
        assert read() == expected
    before = world.snapshot()
    writers = [
        lambda: world.set(first, {Position: {"x": 8}}),
        lambda: world.insert(first, {Position: {"x": 8}}),
        lambda: next(query.chunks())[Position].x.fill(8),
        lambda: world.restore(before),
    ]
    for write in writers:
        query.visit(advance, Position)
        write()
        query.visit(advance, Position)
        assert world.get(first, Position)["x"] == 9


@numba.njit
def poke(array, index):
    array[index] = 1


@numba.njit("float64(float64)", inline="never")
def halved(number):
    return number / 2 if number > 0 else 0


def is_even(number):
    if number == 0:
        return True
    return is_odd(number - 1)


@numba.njit
def is_odd(number):
    if number == 0:
        return False
    return is_even(number - 1)


helpers = types.ModuleType("helpers")
helpers.poke = poke


def moved(place, agent, distance):
    place[agent].x += distance


@sheaf.kernel
def delegate(agent, place, which, number, array):
    if which == 0:
        poke(array, number)
    elif which == 1:
        helpers.poke(array, number)
    elif which == 2:
        moved(place, agent, halved(number) + is_even(number))
    else:
        while place[agent].x < number:
            place[agent].y += 1


@numba.experimental.jitclass([("array", numba.float64[:])])
class Holder:
    def __init__(self, array):
        self.array = array

    def poke(self, index):
        self.array[index] = 1


def write_flat(agent, array, index):
    array.flat[index] = 1


def read_flat(agent, array, index):
    array[0] = array.flat[2]


def use_a_class(agent, array, index):
    Holder(array).poke(index)


TOOLS = collections.namedtuple("Tools", "poke count")(poke, 1)


def call_a_field(agent, array, index):
    TOOLS.poke(array, index)


@pytest.mark.parametrize(
    ("function", "culprit"),
    [(write_flat, "`flat`"), (read_flat, "`flat`"), (use_a_class, "`jitclass`")],
)
def test_what_would_escape_the_bounds_checks_is_refused(world, Position, function, culprit):
    world.spawn(Position)
    with pytest.raises(numba.TypingError, match=culprit):
        world.query(Position).visit(sheaf.kernel(function), np.zeros(2), 2**40)


@pytest.mark.filterwarnings("ignore:First-class function")
def test_a_function_in_a_tuple_is_checked_or_refused(world, Position):
    world.spawn(Position)
    poke(np.zeros(2), 0)
    with pytest.raises(IndexError):
        world.query(Position).visit(sheaf.kernel(call_a_field), np.zeros(2), 2**40)
    with pytest.raises(TypeError, match="cannot take"):
        world.query(Position).visit(sheaf.kernel(call_a_field), ((poke,), 1), 0)


def test_the_functions_that_a_kernel_calls_cannot_crash(world, Position):
    array = np.zeros(2)
    # It is compiled with no checks before the kernel meets it.
    poke(array, 0)
    (agent,) = world.spawn(Position)

    def run(which, number):
        world.query(Position).visit(delegate, Position, which, number, array)

    for which in (0, 1):
        with pytest.raises(IndexError):
            run(which, 2**40)
        run(which, 1)
    assert array.tolist() == [1, 1]
    run(2, 1000)
    with pytest.raises(RecursionError, match="nested too deeply"):
        run(2, -1)
    assert world.get(agent, Position)["x"] == 501
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run(3, 600)
    assert world.get(agent, Position)["y"] > 0
