"""The world, which holds a simulation's whole state, and snapshots of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Ids, as_ids, as_list, as_parts, is_column, packed
from ._definitions import (
    DTYPES,
    Bundle,
    Component,
    Description,
    Part,
    Relation,
    field_specs,
    names_of,
    rust_type,
)
from ._query import Query, Terms
from ._random import Random
from ._resources import CellValues, Resource
from ._schedule import Time
from ._space import Grid, SpaceSpec, SpatialIndex
from .errors import DataError

if TYPE_CHECKING:
    import pyarrow

Kind: TypeAlias = Literal["component", "relation", "resource"]
Components: TypeAlias = Component | Bundle | Iterable[Component | Bundle]
Path: TypeAlias = str | os.PathLike[str]

_DEFINE: dict[Kind, Callable[..., None]] = {
    "component": _native.define_component,
    "relation": _native.define_relation,
    "resource": lambda home, name, fields, _: _native.define_resource(home, name, fields),
}


class World:
    """Entities with their components and links, resources, a clock and a random generator.

    Methods take one id or an array of them. A call that fails changes nothing. Worlds pickle, and
    threads take turns at one. `step` is the length of a step in seconds, which is otherwise 1/60.
    """

    def __init__(self, *, seed: int | None = None, step: float | None = None) -> None:
        self._home = _native.Home()
        self._descriptions: dict[tuple[Kind, str], Description] = {}
        # A save has neither indexes nor transient types, so a pickle adds these.
        self._definitions: list[tuple[Kind, str, Any, Any]] = []
        self._spaces: list[SpaceSpec] = []
        if seed is not None:
            _native.reseed(self._home, seed)
        if step is not None:
            _native.set_step(self._home, step, 10)

    def __len__(self) -> int:
        return _native.count(self._home)

    def __repr__(self) -> str:
        return f"<World of {len(self)} entities>"

    @property
    def random(self) -> Random:
        """The generator, whose state is the world's."""
        return Random(self)

    @property
    def time(self) -> Time:
        """What the clock reads now."""
        return Time(*_native.time(self._home))

    # Definitions

    def component(
        self,
        name: str,
        /,
        *,
        sparse: bool = False,
        tracked: bool = False,
        transient: bool = False,
        **fields: Any,
    ) -> Component:
        """Defines a component, or finds it if the world has it. With no fields it is a tag.

        A field is given as its type, or as its default: `x=np.float32`, `energy=5.0`. The types are
        numbers, `bool`, `str` and `Entity`, and `list[T]` and `T | None` of those.

        `sparse` suits a component that comes and goes all the time. `tracked` lets queries ask what
        has changed. `transient` keeps it out of snapshots, saves and checksums.
        """
        self._define("component", name, fields, sparse=sparse, tracked=tracked, transient=transient)
        return Component(name)

    def relation(
        self,
        name: str,
        /,
        *,
        exclusive: bool = False,
        one_to_one: bool = False,
        symmetric: bool = False,
        acyclic: bool = False,
        cascade: bool = False,
        **fields: Any,
    ) -> Relation:
        """Defines a relation, or finds it. The fields are what each link carries.

        A source has one target if it is `exclusive`, and a target also one source if `one_to_one`.
        With `cascade`, despawning a target despawns its sources.
        """
        options = {"exclusive": exclusive, "one_to_one": one_to_one, "symmetric": symmetric}
        self._define("relation", name, fields, **options, acyclic=acyclic, cascade=cascade)
        return Relation(name)

    def resource(self, name: str, /, **fields: Any) -> Resource:
        """Defines a resource, which starts with its fields' defaults, or finds it as it is."""
        if fields:
            self._define("resource", name, fields)
        self._describe("resource", name)
        return Resource(self, name)

    def cell_values(
        self, name: str, shape: Sequence[int] | None = None, dtype: Any = np.float64
    ) -> CellValues:
        """Makes an array of zeros in two or three dimensions, or finds it."""
        cells = CellValues(self, name)
        if shape is None:
            _native.cell_view(self._home, name, "")
            return cells
        if len(shape) not in (2, 3) or min(shape) < 1:
            raise DataError(f"cells cannot have the shape {shape}\nhelp: give two or three lengths")
        kind = rust_type(dtype)
        is_new = _native.define_cells(self._home, name, list(shape), kind)
        if not is_new and (cells.array.shape, cells.array.dtype) != (tuple(shape), DTYPES[kind]):
            raise DataError(
                f"`{name}` is already {cells.array.shape} of {cells.array.dtype}\n"
                "help: give only its name to use that, or another name to make new cells"
            )
        return cells

    def spatial_index(
        self,
        component: Component,
        *,
        fields: Sequence[str] | None = None,
        wrapping: Sequence[float] | None = None,
    ) -> SpatialIndex:
        """Indexes the holders of `component` by position, or finds that index. It is never stale.

        The coordinates are `fields`, or else `x`, `y` and any `z`. With `wrapping`, space is a
        torus of that size.
        """
        size = None if wrapping is None else tuple(map(float, wrapping))
        spec = SpaceSpec.choose(self, "index", component, fields, size, wrapping is not None)
        return SpatialIndex(self, spec)

    def grid(
        self,
        component: Component,
        size: Sequence[int] | None = None,
        *,
        fields: Sequence[str] | None = None,
        wrapping: bool = False,
    ) -> Grid:
        """Puts the holders of `component` on a grid of whole cells, or finds that grid.

        The coordinates are `fields`, or else `x`, `y` and any `z`.
        """
        sides = None if size is None else tuple(size)
        return Grid(self, SpaceSpec.choose(self, "grid", component, fields, sides, wrapping))

    @property
    def components(self) -> dict[str, Component]:
        """The components that were defined or loaded, by name."""
        names = _native.type_names(self._home, "component")
        return {name: Component(name) for name in names if not name.startswith("sheaf::")}

    def _define(self, kind: Kind, name: str, fields: Mapping[str, Any], **options: bool) -> None:
        specs = field_specs(fields)
        chosen = [option for option, is_set in options.items() if is_set]
        if name not in _native.type_names(self._home, kind):
            _DEFINE[kind](self._home, name, specs, chosen)
            self._definitions.append((kind, name, specs, chosen))
        elif specs or chosen:
            description = self._describe(kind, name)
            description.check_same(specs, chosen)
            if kind == "resource" and not _native.has_resource(self._home, name):
                # A restore has gone back to before it was defined.
                _DEFINE[kind](self._home, name, specs, chosen)

    def _describe(self, kind: Kind, name: str) -> Description:
        if (kind, name) not in self._descriptions:
            fields, options, columns = _native.describe(self._home, kind, name)
            self._descriptions[kind, name] = Description(name, fields, options, dict(columns))
        return self._descriptions[kind, name]

    def _describe_component(self, name: str) -> Description:
        return self._describe("component", name)

    # Entities

    def spawn(self, *parts: Part, count: int | None = None) -> Ids:
        """Makes entities, and returns their ids.

        A part is a component, a bundle, or a dict such as `{Position: {"x": xs, "y": 0.0}}`. A
        field takes a value for each entity or one for all, and otherwise has its default. Without
        arrays or a `count`, there is one entity. Ctrl+C keeps the entities that have been made.
        """
        count, columns = as_parts(Bundle(*parts), self._describe_component, count)
        return np.asarray(_native.spawn(self._home, count, columns))

    def insert(self, ids: ArrayLike, *parts: Part) -> None:
        """Adds components or overwrites them whole. The parts are as for `spawn`."""
        self._write(_native.insert, ids, parts)

    def set(self, ids: ArrayLike, *parts: Mapping[Component, Mapping[str, Any]]) -> None:
        """Writes only the given fields, of components that the entities have."""
        self._write(_native.set, ids, parts)

    def _write(self, verb: Callable[..., None], ids: ArrayLike, parts: Sequence[Part]) -> None:
        array = as_ids(ids)
        is_single = np.ndim(ids) == 0
        _, columns = as_parts(Bundle(*parts), self._describe_component, len(array), is_single)
        verb(self._home, array, columns)

    def get(self, ids: ArrayLike, component: Component) -> dict[str, Any]:
        """A copy of each field: an array for an array of ids, or a value for one id."""
        array = as_ids(ids)
        fields = self._describe_component(component.name).fields
        columns = {name: self._column(array, component.name, name) for name, _, _ in fields}
        if not fields:
            # A tag has nothing to read, but an entity that lacks it is still an error.
            self._column(array, component.name, "")
        return columns if np.ndim(ids) else {name: one.item(0) for name, one in columns.items()}

    def _column(self, ids: Ids, component: str, path: str) -> NDArray[Any]:
        column = _native.get(self._home, ids, component, path)
        if isinstance(column, list):
            return np.fromiter(column, dtype=object, count=len(column))
        return np.asarray(column)

    def remove(self, ids: ArrayLike, *components: Component | Bundle) -> None:
        """Removes those of the components that the entities have."""
        _native.remove(self._home, as_ids(ids), names_of(components))

    def despawn(self, ids: ArrayLike) -> None:
        """Ends the entities, with their links and children. An id is never used again."""
        _native.despawn(self._home, as_ids(ids))

    def contains(self, ids: ArrayLike) -> Any:
        """Whether each entity is alive."""
        answers = np.asarray(_native.contains(self._home, as_ids(ids)))
        return answers if np.ndim(ids) else bool(answers[0])

    def __contains__(self, entity: int | np.integer[Any]) -> bool:
        return bool(self.contains(entity))

    def has(self, ids: ArrayLike, component: Component) -> Any:
        """Whether each entity is alive and has the component."""
        answers = np.asarray(_native.has(self._home, as_ids(ids), component.name))
        return answers if np.ndim(ids) else bool(answers[0])

    def query(
        self,
        *terms: Component | Bundle | str,
        without: Components = (),
        optional: Components = (),
        any_of: Components = (),
        added: Components = (),
        changed: Components = (),
        since: _native.Tick | None = None,
    ) -> Query:
        """The entities that have all of `terms`.

        A term can also be text that compares fields and follows links, such as
        `"Energy.joules < 5, Hunts($wolf, $this)"`. `added` and `changed` take tracked components,
        and compare with `since`, which comes from `tick`.
        """
        text = ", ".join(term for term in terms if isinstance(term, str))
        lists = {
            "all": [term for term in terms if not isinstance(term, str)],
            "not": without,
            "any": any_of,
            "optional": optional,
            "added": added,
            "changed": changed,
        }
        given = ((method, parts) for method, parts in lists.items() if parts != ())
        named = [(method, names) for method, parts in given if (names := names_of(parts))]
        return Query(self, Terms(text or None, named, since))

    def tick(self) -> _native.Tick:
        """This moment, for a later query's `since`."""
        return _native.Tick(self._home)

    # Links

    def relate(
        self, sources: ArrayLike, relation: Relation, targets: ArrayLike, /, **fields: Any
    ) -> None:
        """Links each source to its target. Either can be one id for all, and so can a field."""
        starts, ends = _pairs(sources, targets)
        is_single = np.ndim(sources) == np.ndim(targets) == 0
        payloads: list[dict[str, Any]] = [{} for _ in starts] if fields else []
        for name, values in fields.items():
            is_repeated = is_single or not is_column(values)
            column = [values] * len(starts) if is_repeated else as_list(values)
            if len(column) != len(starts):
                raise DataError(
                    f"`{relation.name}.{name}` has {len(column)} values for {len(starts)} links\n"
                    "help: give one value for each, or one for all"
                )
            for payload, value in zip(payloads, column, strict=True):
                payload[name] = value
        _native.relate(self._home, relation.name, starts, ends, payloads)

    def unrelate(self, sources: ArrayLike, relation: Relation, targets: ArrayLike) -> None:
        """Removes the link from each source to its target."""
        _native.unrelate(self._home, relation.name, *_pairs(sources, targets))

    def targets(self, source: int | np.integer[Any], relation: Relation) -> Ids:
        """The entities that `source` is linked to."""
        return np.asarray(_native.linked(self._home, relation.name, int(source), True))

    def sources(self, target: int | np.integer[Any], relation: Relation) -> Ids:
        """The entities that are linked to `target`."""
        return np.asarray(_native.linked(self._home, relation.name, int(target), False))

    def links(self, relation: Relation) -> tuple[Ids, Ids, dict[str, NDArray[Any]]]:
        """The source and the target of every link, and an array for each field."""
        sources, targets, payloads = _native.links(self._home, relation.name)
        fields = {
            name: np.fromiter((payload[name] for payload in payloads), DTYPES.get(kind, object))
            for name, kind, _ in self._describe("relation", relation.name).fields
        }
        return np.asarray(sources), np.asarray(targets), fields

    # Tables

    def to_arrow(self) -> pyarrow.Table:
        """A copy of every entity as a row, with nulls for the components that it lacks."""
        return self._export(None, None)

    def _export(self, query: _native.Query | None, components: list[str] | None) -> pyarrow.Table:
        import pyarrow

        return pyarrow.table(_ArrowStream(_native.export(self._home, query, components)))

    def spawn_table(self, table: Any) -> Ids:
        """Makes an entity for each row of a table with the columns that `to_arrow` gives.

        The table can be pyarrow's, polars's or pandas's.
        """
        import pyarrow

        stream = pyarrow.table(table).__arrow_c_stream__()
        return np.asarray(_native.import_table(self._home, stream))

    # History

    def snapshot(self) -> Snapshot:
        """The state as it is now. It costs only what has changed since the last one."""
        return Snapshot(self)

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back or forward to a snapshot of this world, or of a fork of it."""
        snapshot._native.restore(self._home)

    def checksum(self) -> int:
        """A hash of the state, which is the same in Rust and on any platform."""
        return _native.checksum(self._home)

    def save(self, path: Path) -> None:
        """Writes the state to a file that Rust can load too. A crash leaves the old file whole."""
        _native.save(self._home, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a save from Python or Rust, with its types. Indexes and grids are not in it."""
        world = cls()
        _native.load(world._home, path)
        return world

    def __getstate__(self) -> dict[str, Any]:
        saves = [_native.save_types(self._home), _native.save_bytes(self._home)]
        attributes = {**vars(self), "_home": saves, "_descriptions": {}}
        return {**attributes, "_definitions": [*self._definitions], "_spaces": [*self._spaces]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _home=_native.Home())
        for kind, *definition in self._definitions:
            _DEFINE[kind](self._home, *definition)
        for save in state["_home"]:
            _native.load_bytes(self._home, save)
        for space in self._spaces:
            space.define(self._home)


class Snapshot:
    """A world's state at one moment, which never changes. `World.snapshot` takes one."""

    def __init__(self, world: World) -> None:
        self._native = _native.Snapshot(world._home)
        self._definitions = [*world._definitions]
        self._spaces = [*world._spaces]

    def __len__(self) -> int:
        return self._native.count()

    def fork(self) -> World:
        """A new world in this state, with the original's types, indexes and grids."""
        world = World()
        world._home = self._native.fork()
        world._definitions = [*self._definitions]
        world._spaces = [*self._spaces]
        return world


class _ArrowStream:
    """Hands a capsule to pyarrow, which asks for one by this method."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def _pairs(sources: ArrayLike, targets: ArrayLike) -> tuple[Ids, Ids]:
    starts = as_ids(sources)
    ends = as_ids(targets)
    if np.ndim(sources) and np.ndim(targets) and len(starts) != len(ends):
        raise DataError(
            f"there are {len(starts)} sources and {len(ends)} targets\n"
            "help: give a target for each source, or one id for all"
        )
    count = len(starts) if np.ndim(sources) else len(ends)
    return packed(np.broadcast_to(starts, count)), packed(np.broadcast_to(ends, count))
