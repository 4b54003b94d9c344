"""Per-agent functions that Numba compiles, and visits that call one for each agent."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _native
from ._definitions import Bundle, Component, Relation
from ._random import Random
from ._resources import CellValues, Resource
from ._space import Grid, SpatialIndex
from .errors import DataError

if TYPE_CHECKING:
    from ._query import Query
    from ._world import World

Parameter: TypeAlias = tuple[str, int, Any]
"""An argument's kind, its position among those of that kind, and what else decides its type."""


class Kernel:
    """A function of one agent, compiled when it is first used. `kernel` makes one."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.function = function
        self.__name__ = function.__name__
        self.__doc__ = function.__doc__
        self._counts: set[int] = set()
        self._drivers: dict[tuple[tuple[Parameter, ...], Any], Callable[..., None]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.function,)

    def __repr__(self) -> str:
        return f"<kernel {self.__name__}>"

    def _driver(self, parameters: tuple[Parameter, ...], plain: tuple[Any, ...]) -> Any:
        """The compiled loop. It depends only on types, so that all worlds share it."""
        key = parameters, _types_of(plain) if plain else None
        if (driver := self._drivers.get(key)) is None:
            from . import _numba

            driver = self._drivers[key] = _numba.compile_driver(self.function, parameters, plain)
        return driver

    def _check_count(self, count: int) -> None:
        """Fails unless it can take that many arguments after the agent."""
        if count in self._counts:
            return
        signature = inspect.signature(self.function)
        try:
            signature.bind(*range(1 + count))
        except TypeError as error:
            raise TypeError(
                f"the arguments do not fit `{self.__name__}{signature}`: {error}\n"
                "help: its first parameter is the agent, and the visit gives the others"
            ) from None
        self._counts.add(count)


def _types_of(plain: tuple[Any, ...]) -> Any:
    import numba

    return numba.typeof(plain)


def kernel(function: Callable[..., object]) -> Kernel:
    """Marks a function of one agent, for `Query.visit` and `Query.system`.

    It gets the agent's id, and then the visit's arguments in these forms:

    - A component: `position[id].x` reads and writes a number, `bool` or id of any entity,
      `position[a] = position[b]` copies them all, and `id in position` tests.
    - A resource: a record, as in `rules.speed`. Cell values: their array.
    - `world.random`: the agent's own stream, with `random`, `uniform`, `integers` and `normal`.
    - A spatial index: `within(point, radius)` and `nearest(point, count)` give records of `entity`,
      `dx`, `dy`, `dz` and `distance_squared`. It also has `wrap(point)`.
    - A grid: `at(cell)`, `within(cell, radius)` and `neighbours(cell, radius)` give ids. It
      also has `random_empty()`, `random_neighbour(cell)`, `random_cell()` and `wrap(cell)`.
    - A bundle: `spawn()` gives a new entity. A relation: `targets(id)` and `sources(id)`.
    - The world: `despawn(id)`, `clone(id)` and `id in world`.
    - Numbers and arrays: themselves. Numba takes global variables as constants.

    It can call plain functions and those of `numba.njit`, and pass them any of these. All are
    compiled with bounds checks.

    Every change is seen at once. Entities born in a visit get their first turn in the next one. If
    the kernel raises, the changes so far stay.

    >>> import sheaf_ecs as sheaf
    >>> @sheaf.kernel
    ... def age(agent, life, world):
    ...     life[agent].years += 1
    ...     if life[agent].years > 80:
    ...         world.despawn(agent)
    >>> world = sheaf.World()
    >>> Life = world.component("Life", years=int)
    >>> ids = world.spawn({Life: {"years": [20, 80]}})
    >>> world.query(Life).visit(age, Life, world)
    >>> world.contains(ids)
    array([ True, False])
    """
    return Kernel(function)


@dataclasses.dataclass
class _Names:
    """The arguments by kind, as `_native.Plan` reads them."""

    components: list[str] = dataclasses.field(default_factory=list)
    resources: list[str] = dataclasses.field(default_factory=list)
    places: list[tuple[int, list[str], bool]] = dataclasses.field(default_factory=list)
    bundles: list[list[tuple[str, Any]]] = dataclasses.field(default_factory=list)
    relations: list[str] = dataclasses.field(default_factory=list)
    cells: list[str] = dataclasses.field(default_factory=list)


def _holds_function(value: Any) -> bool:
    return any(map(_holds_function, value)) if isinstance(value, tuple) else callable(value)


def _position(item: Any, items: list[Any]) -> int:
    """An argument that is given twice must be one copy, or one set of writes would be lost."""
    if item not in items:
        items.append(item)
    return items.index(item)


class Visit:
    """A kernel with its query and arguments, as a system. `Query.system` makes one.

    The arguments go by name, so it runs on a fork or a loaded copy of its world too.
    """

    def __init__(
        self, query: Query, kernel: Kernel, arguments: tuple[Any, ...], order: str
    ) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"{kernel!r} is not a kernel\nhelp: decorate it with `@sheaf.kernel`")
        if order not in ("random", "id"):
            raise DataError(f'there is no order {order!r}\nhelp: give "random" or "id"')
        kernel._check_count(len(arguments))
        self.__name__ = kernel.__name__
        self._query = query
        self._kernel = kernel
        self._arguments = arguments
        self._order = order
        self._prepared = self._prepare(query._world)

    def __reduce__(self) -> tuple[Any, ...]:
        return Visit, (self._query, self._kernel, self._arguments, self._order)

    def __call__(self, world: World) -> None:
        """Runs it once, with random numbers that are keyed by a draw from `world.random`."""
        self._run(world, is_system=False)

    def _run(self, world: World, is_system: bool = True) -> None:
        prepared = self._prepared
        if prepared[0] is not world:
            prepared = self._prepared = self._prepare(world)
        _, plan, driver, plain = prepared
        plan.run(world._home, driver, plain, is_system)

    def _prepare(self, world: World) -> tuple[World, _native.Plan, Any, tuple[Any, ...]]:
        names = _Names()
        plain: list[Any] = []
        kinds = [self._classify(world, argument, names, plain) for argument in self._arguments]
        query = self._query._on(world)._native
        plan = _native.Plan(world._home, query, self._order == "random", names)
        components, resources, cells = plan.outlines()
        details: dict[str, list[Any]] = {
            "component": [(tuple(fields), size) for fields, size in components],
            "resource": [(tuple(fields), size) for fields, size in resources],
            "cells": cells,
        }
        parameters = tuple(
            (kind, position, details[kind][position] if kind in details else detail)
            for kind, position, detail in kinds
        )
        return world, plan, self._kernel._driver(parameters, tuple(plain)), tuple(plain)

    def _classify(self, world: World, argument: Any, names: _Names, plain: list[Any]) -> Parameter:
        match argument:
            case Component():
                return "component", _position(argument.name, names.components), None
            case Resource():
                return "resource", _position(argument._name, names.resources), None
            case CellValues():
                return "cells", _position(argument._name, names.cells), None
            case Relation():
                return "relation", _position(argument.name, names.relations), None
            case Random():
                return "random", 0, None
            case SpatialIndex() | Grid():
                spec = argument._spec.add_to(world)
                sheet = _position(spec.component, names.components)
                place = sheet, list(spec.fields), spec.kind == "grid"
                return spec.kind, _position(place, names.places), len(spec.fields)
            case Bundle():
                names.bundles.append(
                    [(one.name, fields) for one, fields in argument._values.items()]
                )
                return "bundle", len(names.bundles) - 1, None
            case tuple() if _holds_function(argument):
                # It would run as it was compiled, perhaps with no bounds checks.
                pass
            case int() | float() | str() | tuple() | np.generic() | np.ndarray():
                plain.append(argument)
                return "plain", len(plain) - 1, None
            case _ if argument is self._query._world:
                return "world", 0, None
        raise TypeError(
            f"the kernel `{self.__name__}` cannot take {argument!r}\n"
            "help: `help(sheaf_ecs.kernel)` lists what it can; a world must be that of the query"
        )
