"""Values that a world has one of: resources, and arrays with a number for each cell."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import caller

if TYPE_CHECKING:
    from ._world import World


class Resource:
    """A record that is part of the world's state. Its fields are attributes, and give copies.

    >>> import sheaf_ecs as sheaf
    >>> wind = sheaf.World().resource("Wind", speed=2.0, gusts=int)
    >>> wind.gusts += 1
    >>> wind
    Wind(speed=2.0, gusts=1)
    """

    _world: World
    _name: str

    def __init__(self, world: World, name: str) -> None:
        vars(self).update(_world=world, _name=name)

    def __getitem__(self, path: str) -> Any:
        return _native.get_resource(self._world._home, self._name, path)

    def __setitem__(self, path: str, value: Any) -> None:
        _native.set_resource(self._world._home, self._name, path, value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        description = self._world._describe("resource", self._name)
        if name not in description.paths():
            raise AttributeError(description.unknown_field(name))
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return self._world._describe("resource", self._name).paths()

    def __repr__(self) -> str:
        whole = self[""]
        if isinstance(whole, dict):
            return f"{self._name}({', '.join(f'{key}={item!r}' for key, item in whole.items())})"
        return f"{self._name}({whole!r})"


class CellValues:
    """A number for each cell, as part of the world's state. `World.cell_values` makes it."""

    __slots__ = ("_name", "_world")

    def __init__(self, world: World, name: str) -> None:
        self._world = world
        self._name = name

    @property
    def array(self) -> NDArray[Any]:
        """A writable view, indexed as `[x, y]`. It is subject to the rules of a chunk's views."""
        view, shape = _native.cell_view(self._world._home, self._name, caller())
        return np.asarray(view).reshape(shape)

    @array.setter
    def array(self, values: Any) -> None:
        np.copyto(self.array, values)
