"""Spatial searches and grids, against brute force."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sheaf_ecs as sheaf


@pytest.mark.parametrize("axes", ["xy", "xyz"])
@pytest.mark.parametrize("wraps", [False, True])
def test_searches_find_what_brute_force_does(world, axes, wraps):
    Place = world.component("Place", **dict.fromkeys(axes, float))
    Red = world.component("Red")
    points = world.random.uniform(0, 10, 80 * len(axes)).reshape(80, -1)
    ids = world.spawn({Place: dict(zip(axes, points.T, strict=True))})
    world.insert(ids[::2], Red)
    space = world.spatial_index(Place, wrapping=[10] * len(axes) if wraps else None)
    offsets = points[None] - points[:, None]
    offsets = (offsets + 5) % 10 - 5 if wraps else offsets
    distances = np.linalg.norm(offsets, axis=2)

    def rows(found):
        return found.origin.tolist(), np.searchsorted(ids, found.entity).tolist()

    def where(mask):
        return tuple(part.tolist() for part in np.nonzero(mask))

    radii = np.linspace(0, 3, 80)
    found = space.within(points, radii)
    assert rows(found) == where(distances <= radii[:, None])
    assert_allclose(found.offset, offsets[rows(found)], atol=1e-12)
    assert_allclose(found.distance, distances[rows(found)], atol=1e-12)
    assert rows(space.in_box(points - 1, points + 1)) == where(abs(offsets).max(axis=2) <= 1)
    assert rows(space.nearest(points, 3))[1] == distances.argsort()[:, :3].ravel().tolist()
    nearest_red = 2 * distances[:, ::2].argmin(axis=1)
    assert rows(space.nearest(points, 1, among=world.query(Red)))[1] == nearest_red.tolist()
    pairs = space.pairs(2)
    pairs = pairs._replace(origin=np.searchsorted(ids, pairs.origin))
    assert rows(pairs) == where(np.triu(distances <= 2, 1))
    assert len(space.nearest(points[0], 10**12).entity) == 80


def test_a_ray_meets_entities_in_order(world, Position, ids):
    hits = world.spatial_index(Position).ray((2.5, 0), (-2, 0), 0.25)
    assert hits.entity.tolist() == ids[2::-1].tolist()
    assert_allclose(hits.offset, [[-0.25, 0], [-1.25, 0], [-2.25, 0]])


def test_odd_points_find_nothing_and_wrong_shapes_are_refused(world, Position, ids):
    space = world.spatial_index(Position)
    assert len(space.within([(np.nan, 0), (np.inf, 0)], 5).entity) == 0
    assert space.within(np.empty((0, 2)), 5).offset.shape == (0, 2)
    with pytest.raises(sheaf.DataError, match="column_stack"):
        space.within([[1, 2, 3]], 1)
    with pytest.raises(sheaf.DataError, match="already has another index"):
        world.spatial_index(Position, wrapping=(5, 5))


@pytest.mark.parametrize("wraps", [False, True])
def test_a_grid_knows_who_is_around_each_cell(world, wraps):
    Cell = world.component("Cell", x=np.int32, y=np.int32)
    grid = world.grid(Cell, (7, 7), wrapping=wraps)
    cells = world.random.integers(7, size=120).reshape(-1, 2)
    ids = world.spawn({Cell: {"x": cells[:, 0], "y": cells[:, 1]}})
    gaps = abs(cells[None] - cells[:, None])
    gaps = (np.minimum(gaps, 7 - gaps) if wraps else gaps).max(axis=2)
    for (origins, found), expected in (
        (grid.at(cells), gaps == 0),
        (grid.within(cells, 2), gaps <= 2),
        (grid.neighbours(cells), gaps == 1),
    ):
        pairs = zip(origins, np.searchsorted(ids, found), strict=True)
        assert sorted(pairs) == list(zip(*np.nonzero(expected), strict=True))


def test_random_empty_cells_differ_and_can_fill_the_grid(world):
    Cell = world.component("Cell", x=np.int32, y=np.int32)
    grid = world.grid(Cell, (4, 5))
    world.spawn(Cell)
    cells = {tuple(cell) for cell in grid.random_empty(19)}
    assert cells == set(np.ndindex(4, 5)) - {(0, 0)}
    with pytest.raises(sheaf.SheafError, match="fewer than 20 empty cells"):
        grid.random_empty(20)


def test_forks_and_pickles_keep_the_index(world, Position, ids):
    world.spatial_index(Position, wrapping=(5, 5))
    for copy in (world.snapshot().fork(), pickle.loads(pickle.dumps(world))):
        assert copy.spatial_index(Position).within((4.9, 0), 0.2).entity.tolist() == [ids[0]]
