"""Components, relations and bundles: handles that go by name, and so work in any world."""

from __future__ import annotations

import dataclasses
import difflib
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any, Final, TypeAlias

import numpy as np

from .errors import DataError

DANGLING: Final = 2**64 - 1
"""The id that is never alive, which an `Entity` field holds until it is set."""


class Entity:
    """The type of a field that holds an id. Ids themselves are `numpy.uint64`s or `int`s."""


@dataclasses.dataclass(frozen=True)
class Component:
    """A kind of data that entities can have. `World.component` defines one."""

    name: str


@dataclasses.dataclass(frozen=True)
class Relation:
    """A kind of link between two entities. `World.relation` defines one."""

    name: str


Disabled: Final = Component("sheaf::Disabled")
"""The tag that hides an entity from every query that does not mention it."""

ChildOf: Final = Relation("ChildOf")
"""Links a child to its one parent, with which it is despawned."""

Part: TypeAlias = "Component | Bundle | Mapping[Component, Mapping[str, Any]]"


class Bundle:
    """Components that go together, with values for any of their fields. Later values win.

    >>> import sheaf_ecs as sheaf
    >>> world = sheaf.World()
    >>> Energy, Woolly = world.component("Energy", joules=float), world.component("Woolly")
    >>> Sheep = sheaf.Bundle(Woolly, {Energy: {"joules": 5.0}})
    >>> world.get(world.spawn(Sheep, count=2), Energy)
    {'joules': array([5., 5.])}
    """

    def __init__(self, *parts: Part) -> None:
        self._values: dict[Component, dict[str, Any]] = {}
        for part in parts:
            for component, fields in _values_of(part).items():
                if not (isinstance(component, Component) and isinstance(fields, (dict, Mapping))):
                    raise TypeError(
                        f"expected a component and its fields, found {component!r}: {fields!r}\n"
                        'help: write it as in `{Position: {"x": xs, "y": ys}}`'
                    )
                self._values.setdefault(component, {}).update(fields)

    @property
    def components(self) -> tuple[Component, ...]:
        """Its components, in the order given."""
        return tuple(self._values)

    def __repr__(self) -> str:
        return f"Bundle({', '.join(component.name for component in self._values)})"


def _values_of(part: Part) -> Mapping[Component, Mapping[str, Any]]:
    if isinstance(part, Component):
        return {part: {}}
    if isinstance(part, Bundle):
        return part._values
    if isinstance(part, (dict, Mapping)):
        return part
    raise TypeError(f"expected a component, a bundle or a dict, found {part!r}")


def names_of(parts: Component | Bundle | Iterable[Component | Bundle]) -> list[str]:
    """The names of some components, with those of bundles spelled out."""
    if isinstance(parts, Component):
        return [parts.name]
    listed = [parts] if isinstance(parts, Bundle) else parts
    return [component.name for component in Bundle(*listed).components]


@dataclasses.dataclass(frozen=True)
class Field:
    """A field's type with its default."""

    kind: Any
    default: Any


def field(kind: Any, *, default: Any) -> Field:
    """Gives a field of any type a default. For a number or a string, the value alone will do."""
    return Field(kind, default)


DTYPES: Final[dict[str, np.dtype[Any]]] = {
    **{
        f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "ui" for bits in (8, 16, 32, 64)
    },
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "bool": np.dtype(np.bool_),
    "char": np.dtype("U1"),
    "Entity": np.dtype(np.uint64),
}
"""The NumPy type of each Rust type that can have a column."""


_RUST_TYPES: Final[dict[type, str]] = {
    **{dtype.type: name for name, dtype in DTYPES.items() if name not in ("char", "Entity")},
    bool: "bool",
    int: "i64",
    float: "f64",
    str: "String",
    Entity: "Entity",
}


def rust_type(kind: Any) -> str:
    """The name of the Rust type that stands for a Python or NumPy type."""
    if type(kind) is type and kind in _RUST_TYPES:
        return _RUST_TYPES[kind]
    arguments = typing.get_args(kind)
    if typing.get_origin(kind) is list and len(arguments) == 1:
        return f"Vec<{rust_type(arguments[0])}>"
    if typing.get_origin(kind) in (types.UnionType, typing.Union) and arguments[1:] == (
        type(None),
    ):
        return f"Option<{rust_type(arguments[0])}>"
    if isinstance(kind, type | np.dtype):
        dtype = np.dtype(kind)
        if dtype.kind == "U":
            return "String"
        for name, known in DTYPES.items():
            if dtype == known:
                return name
    raise DataError(
        f"a field cannot be a {kind!r}\n"
        "help: give a number type, `bool`, `str` or `Entity`, or a `list` or an optional of one"
    )


FieldSpec: TypeAlias = tuple[str, str, Any]


def field_specs(fields: Mapping[str, Any]) -> list[FieldSpec]:
    """Each field's name, Rust type and default, which is `None` if it was not given."""
    specs: list[FieldSpec] = []
    for name, given in fields.items():
        if isinstance(given, str) and given in np.sctypeDict:
            raise DataError(
                f"`{name}={given!r}` could be a type or the default of a string\n"
                f"help: give a type such as `np.float64`, or `field(str, default={given!r})`"
            )
        if isinstance(given, Field):
            specs.append((name, rust_type(given.kind), given.default))
        elif isinstance(given, int | float | str | np.generic):
            specs.append((name, rust_type(type(given)), given))
        else:
            specs.append((name, rust_type(given), None))
    return specs


@dataclasses.dataclass(frozen=True)
class Description:
    """What one world knows about a component, a relation or a resource."""

    name: str
    fields: list[FieldSpec]
    options: list[str]
    columns: dict[str, str]
    """The Rust type of each field that has a column, by path."""

    def check_same(self, fields: list[FieldSpec], options: list[str]) -> None:
        """Fails unless a second definition agrees with this one."""
        agrees = [spec[:2] for spec in fields] == [spec[:2] for spec in self.fields] and all(
            new is None or _is_same_default(kind, new, old)
            for (_, kind, new), (_, _, old) in zip(fields, self.fields, strict=True)
        )
        if not (agrees and set(options) <= set(self.options)):
            shown = [f"{name}: {kind} = {default!r}" for name, kind, default in self.fields]
            raise DataError(
                f"`{self.name}` is already defined as ({', '.join(shown + self.options)})\n"
                "help: give only its name to use that, or another name to define a new one; "
                "to change a resource, assign to its field"
            )

    def paths(self) -> list[str]:
        """Its fields, and the paths of the columns inside nested ones."""
        return list(dict.fromkeys([name for name, _, _ in self.fields] + list(self.columns)))

    def unknown_field(self, path: str) -> str:
        """The message for a field that it does not have."""
        known = self.paths()
        close = difflib.get_close_matches(path, known, n=1)
        remedy = f"did you mean `{close[0]}`?" if close else f"its fields are {known}"
        return f"unknown field `{path}` in `{self.name}`\nhelp: {remedy}"


def _is_same_default(kind: str, new: Any, old: Any) -> bool:
    if "f32" in kind or "f64" in kind:
        dtype = np.float32 if "f32" in kind else np.float64
        return np.array_equal(np.asarray(new, dtype), np.asarray(old, dtype), equal_nan=True)
    return np.array_equal(new, old)
