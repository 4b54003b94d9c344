"""Spatial indexes and grids, searched for many points at a time."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Ids, exactly, packed
from ._definitions import Component
from .errors import DataError

if TYPE_CHECKING:
    from ._query import Query
    from ._world import World


@dataclasses.dataclass(frozen=True)
class SpaceSpec:
    """The definition of an index or a grid, of which a component has at most one each."""

    kind: Literal["index", "grid"]
    component: str
    fields: tuple[str, ...]
    size: tuple[Any, ...] | None
    is_wrapping: bool

    @classmethod
    def choose(
        cls,
        world: World,
        kind: Literal["index", "grid"],
        component: Component,
        fields: Sequence[str] | None,
        size: tuple[Any, ...] | None,
        is_wrapping: bool,
    ) -> SpaceSpec:
        """The world's own if nothing more is said, and otherwise that which is described."""
        known = cls._known(world, kind, component.name)
        if known is not None and fields is None and size is None and not is_wrapping:
            return known
        if fields is None:
            columns = world._describe("component", component.name).columns
            fields = "xyz" if "z" in columns and (size is None or len(size) == 3) else "xy"
        if kind == "grid" and size is None:
            raise DataError(f"`{component.name}` has no grid\nhelp: give a size to make one")
        if len(fields) not in (2, 3) or (size is not None and len(size) != len(fields)):
            raise DataError(
                f"the coordinates {tuple(fields)} and the size {size} make no space\n"
                "help: give two or three of each"
            )
        return cls(kind, component.name, tuple(fields), size, is_wrapping).add_to(world)

    @staticmethod
    def _known(world: World, kind: str, component: str) -> SpaceSpec | None:
        matches = (one for one in world._spaces if (one.kind, one.component) == (kind, component))
        return next(matches, None)

    def add_to(self, world: World) -> SpaceSpec:
        """Defines it unless the world has it."""
        known = self._known(world, self.kind, self.component)
        if known is None:
            self.define(world._home)
            world._spaces.append(self)
        elif known != self:
            raise DataError(
                f"`{self.component}` already has another {self.kind}: over {known.fields}, of size "
                f"{known.size}, {'wrapping' if known.is_wrapping else 'not wrapping'}\n"
                "help: give only the component to use that one"
            )
        return self

    def define(self, home: _native.Home) -> None:
        """Registers it with a world that lacks it."""
        size = None if self.size is None else list(self.size)
        if self.kind == "grid" and size is not None:
            _native.define_grid(home, self.component, list(self.fields), size, self.is_wrapping)
        else:
            _native.define_index(home, self.component, list(self.fields), size)

    def coordinates(self, points: ArrayLike, kind: str) -> NDArray[Any]:
        """One point or a row for each, as a flat array of the Rust type `kind`."""
        array = np.asarray(points)
        if array.size and (array.ndim not in (1, 2) or array.shape[-1] != len(self.fields)):
            raise DataError(
                f"the points have the shape {array.shape}\n"
                f"help: give {len(self.fields)} coordinates, or a row of them for each point, "
                "as from `np.column_stack`"
            )
        return packed(exactly(array.ravel(), kind, "a coordinate"))


class Neighbours(NamedTuple):
    """What a search found, with a row for each pair of an origin and an entity."""

    origin: NDArray[Any]
    """The position of the point that was searched from, in ascending order."""
    entity: Ids
    offset: NDArray[np.float64]
    """The shortest way from the origin to the entity, with a column for each axis."""
    distance: NDArray[np.float64]


class SpatialIndex:
    """Exact searches over a component's positions. `World.spatial_index` makes one.

    A search takes one point or a row for each of many, and finds an entity at that very point too.
    `among` keeps only the entities of a query.

    >>> import sheaf_ecs as sheaf
    >>> world = sheaf.World()
    >>> Position = world.component("Position", x=float, y=float)
    >>> ids = world.spawn({Position: {"x": [1.0, 5.0, 9.5]}})
    >>> world.spatial_index(Position, wrapping=(10, 10)).within((0, 0), 2.0).distance
    array([1. , 0.5])
    """

    def __init__(self, world: World, spec: SpaceSpec) -> None:
        self._world = world
        self._spec = spec

    def within(
        self, points: ArrayLike, radius: ArrayLike, *, among: Query | None = None
    ) -> Neighbours:
        """The entities at most `radius` from each point. There can be a radius for each."""
        return self._search("within", points, exactly(radius, "f64", "the radius"), among)

    def nearest(self, points: ArrayLike, count: int, *, among: Query | None = None) -> Neighbours:
        """The `count` entities nearest to each point, the nearest first."""
        if operator.index(count) < 0:
            raise DataError(f"cannot find {count} entities\nhelp: give a count from 0 up")
        return self._search("nearest", points, float(count), among)

    def in_box(self, low: ArrayLike, high: ArrayLike, *, among: Query | None = None) -> Neighbours:
        """The entities in each box, faces included. Offsets are from its middle."""
        return self._search("box", low, 0.0, among, high)

    def ray(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        radius: float,
        *,
        among: Query | None = None,
    ) -> Neighbours:
        """The entities that a ball meets along each ray, in order.

        The distance and the offset are how far the ball has gone when it touches the entity.
        """
        return self._search("ray", origins, exactly(radius, "f64", "the radius"), among, directions)

    def pairs(self, distance: float, *, among: Query | None = None) -> Neighbours:
        """Each pair of entities at most `distance` apart, once. `origin` is the id of the first."""
        return self._search("pairs", [], exactly(distance, "f64", "the distance"), among)

    def _search(
        self, kind: str, points: ArrayLike, reach: Any, among: Query | None, others: Any = None
    ) -> Neighbours:
        dimensions = len(self._spec.fields)
        starts = self._spec.coordinates(points, "f64")
        ends = starts if others is None else self._spec.coordinates(others, "f64")
        count = 1 if kind == "pairs" else len(starts) // dimensions
        if len(ends) != len(starts) or np.shape(reach) not in ((), (count,)):
            raise DataError(
                f"the search has {count} points, and another number of its other arguments\n"
                "help: give one for each point"
            )
        query = None if among is None else among._on(self._world)._native
        reaches = packed(np.broadcast_to(reach, count))
        found = _native.search_index(
            self._world._home, self._spec.component, dimensions, kind, starts, ends, reaches, query
        )
        origin, entity, offset, distance = map(np.asarray, found)
        origin = origin if kind == "pairs" else origin.view(np.int64)
        return Neighbours(origin, entity, offset.reshape(-1, dimensions), distance)


class Grid:
    """Who is in which cell. `World.grid` makes one.

    A search takes one cell or a row for each of many. It gives two arrays: the position of the cell
    that was searched from, and the entity that was found.
    """

    def __init__(self, world: World, spec: SpaceSpec) -> None:
        self._world = world
        self._spec = spec

    @property
    def size(self) -> tuple[int, ...]:
        """The number of cells along each axis."""
        return self._spec.size or ()

    def at(self, cells: ArrayLike) -> tuple[NDArray[np.int64], Ids]:
        """The entities in each cell."""
        return self._search(cells, 0, with_centre=True)

    def within(self, cells: ArrayLike, radius: int) -> tuple[NDArray[np.int64], Ids]:
        """The entities at most `radius` cells from each along every axis."""
        return self._search(cells, radius, with_centre=True)

    def neighbours(self, cells: ArrayLike, radius: int = 1) -> tuple[NDArray[np.int64], Ids]:
        """As `within`, without the cell in the centre."""
        return self._search(cells, radius, with_centre=False)

    def random_empty(self, count: int) -> NDArray[np.int32]:
        """That many different empty cells, as rows."""
        dimensions = len(self.size)
        cells = _native.random_empty(self._world._home, self._spec.component, dimensions, count)
        return np.asarray(cells).reshape(-1, dimensions)

    def _search(
        self, cells: ArrayLike, radius: int, with_centre: bool
    ) -> tuple[NDArray[np.int64], Ids]:
        centres = self._spec.coordinates(cells, "i32")
        reach = int(exactly(radius, "u32", "the radius"))
        origin, entity = _native.search_grid(
            self._world._home, self._spec.component, len(self.size), centres, reach, with_centre
        )
        return np.asarray(origin), np.asarray(entity)
