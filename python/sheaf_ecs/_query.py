"""Queries, and their chunks of NumPy views."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Ids, caller
from ._definitions import Bundle, Component, names_of
from ._kernel import Kernel, Visit
from .errors import MissingError

if TYPE_CHECKING:
    import pyarrow

    from ._world import World


@dataclasses.dataclass(frozen=True)
class Terms:
    """What a query asks for, by name."""

    text: str | None
    terms: list[tuple[str, list[str]]]
    since: _native.Tick | None


class Query:
    """The entities that have some components. `World.query` makes one, which can be kept."""

    def __init__(self, world: World, terms: Terms) -> None:
        self._world = world
        self._terms = terms
        self._native = _native.Query(world._home, terms.text, terms.terms, terms.since)

    def __reduce__(self) -> tuple[Any, ...]:
        return Query, (self._world, self._terms)

    def __len__(self) -> int:
        return self._native.count(self._world._home)

    def ids(self) -> Ids:
        """The ids, in the order of the chunks."""
        return np.asarray(self._native.ids(self._world._home))

    def get(self, component: Component) -> dict[str, NDArray[Any]]:
        """A copy of each field of a component that all of them have, in the order of `ids`."""
        return self._world.get(self.ids(), component)

    def bindings(self) -> dict[str, Ids]:
        """Each way to fill the variables of a text such as `"Likes($this, $other)"`, by column."""
        return {name: np.asarray(ids) for name, ids in self._native.bindings(self._world._home)}

    def chunks(self, *, readonly: bool = False) -> Iterator[Chunk]:
        """The runs of matching rows, which count as changed. With `readonly` they give copies."""
        chunks = self._native.chunks(self._world._home, not readonly)
        for position, length in enumerate(chunks.lengths()):
            yield Chunk(self._world, chunks, position, length, readonly)

    def to_arrow(self, *components: Component | Bundle) -> pyarrow.Table:
        """A copy as a table, with the columns `entity`, `Position.x` and so on.

        It has the query's components, unless others are given.
        """
        return self._world._export(self._native, names_of(components) or None)

    def visit(
        self, kernel: Kernel, *arguments: Any, order: Literal["random", "id"] = "random"
    ) -> None:
        """Calls `kernel(agent, *arguments)` for each entity in turn. See `sheaf_ecs.kernel`."""
        self.system(kernel, *arguments, order=order)(self._world)

    def system(
        self, kernel: Kernel, *arguments: Any, order: Literal["random", "id"] = "random"
    ) -> Visit:
        """The same visit as a system, for `Schedule.add`."""
        return Visit(self, kernel, arguments, order)

    def _on(self, world: World) -> Query:
        return self if world is self._world else Query(world, self._terms)


class Chunk:
    """Some rows that lie together. `chunk[Position].x` is a NumPy view of their column.

    A chunk is good until the next call that could move rows, such as a spawn or a snapshot.
    """

    def __init__(
        self, world: World, chunks: _native.Chunks, position: int, length: int, is_readonly: bool
    ) -> None:
        self._world = world
        self._chunks = chunks
        self._position = position
        self._length = length
        self._is_readonly = is_readonly

    def __len__(self) -> int:
        return self._length

    @property
    def ids(self) -> Ids:
        """A copy of the rows' ids, which can be kept."""
        return np.array(self._chunks.ids(self._position))

    def __contains__(self, component: Component) -> bool:
        return self._chunks.has(self._position, component.name)

    def __getitem__(self, component: Component) -> Columns:
        if component not in self:
            raise MissingError(
                f"this chunk has no columns of `{component.name}`\n"
                "help: list it in the query; if it is optional, first ask whether it is `in chunk`"
            )
        return Columns(self, component)


class Columns:
    """One component's fields in a chunk, as attributes or by path, as in `columns["pos.x"]`.

    Numbers are writable views. Other fields are read-only copies, as is everything in a read-only
    chunk. Assigning to a field as a whole checks the values and writes them.
    """

    _chunk: Chunk
    _component: Component

    def __init__(self, chunk: Chunk, component: Component) -> None:
        vars(self).update(_chunk=chunk, _component=component)

    def __getitem__(self, path: str) -> NDArray[Any]:
        chunk = self._chunk
        view = chunk._chunks.view(chunk._position, self._component.name, path, caller())
        if view is None:
            copy = chunk._world._column(chunk.ids, self._component.name, path)
        elif (array := np.asarray(view)).flags.writeable:
            return array
        else:
            # `np.add.at` and its like write even to an array that is read-only.
            copy = array.copy()
        copy.flags.writeable = False
        # A view of it cannot be made writable, which would let writes vanish unnoticed.
        return copy.view()

    def __setitem__(self, path: str, values: Any) -> None:
        chunk = self._chunk
        if chunk._is_readonly:
            raise ValueError("the chunk is read-only\nhelp: leave out `readonly=True`")
        if not self._is_own_view(path, values):
            chunk._world.set(chunk.ids, {self._component: {path: values}})

    def _is_own_view(self, path: str, values: Any) -> bool:
        """`columns.x += 1` ends by assigning the view that it has already changed."""
        if not (isinstance(values, np.ndarray) and isinstance(values.base, _native.Memory)):
            return False
        return bool(values.__array_interface__ == self[path].__array_interface__)

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        description = self._chunk._world._describe("component", self._component.name)
        if name not in description.columns and name not in description.paths():
            raise AttributeError(description.unknown_field(name))
        return self[name]

    def __setattr__(self, name: str, values: Any) -> None:
        self[name] = values

    def __dir__(self) -> list[str]:
        return self._chunk._world._describe("component", self._component.name).paths()
