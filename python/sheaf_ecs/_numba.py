"""Teaches Numba the arguments of kernels, each of which calls into `src/kernel/calls.rs`.

A handle is the address of the visit and a position among its arguments of that kind. Numba calls
the functions here with types, and compiles the functions that they return.
"""

from __future__ import annotations

import functools
import math
import operator
import random as global_random
from collections.abc import Callable
from typing import Any

import llvmlite.binding
import llvmlite.ir
import numba
import numba.extending
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import (
    intrinsic,
    make_attribute_wrapper,
    models,
    register_jitable,
    register_model,
)
from numba.np.arrayobj import populate_array

from . import _native
from ._guards import UNWRAPPED, checked, compiling, guarded
from ._kernel import Parameter

for _name, _address in _native.callbacks():
    llvmlite.binding.add_symbol(f"sheaf_{_name}", _address)

_WORD = types.uint64

# Numba's strict mode wants the annotations of the two functions to agree, and a lambda has none.
overload = functools.partial(numba.extending.overload, strict=False, jit_options=UNWRAPPED)
overload_method = functools.partial(
    numba.extending.overload_method, strict=False, jit_options=UNWRAPPED
)


def _declare(name: str, words: int = 0, floats: int = 0) -> Any:
    signature = _WORD(_WORD, *[_WORD] * words, *[types.float64] * floats)
    return types.ExternalFunction(f"sheaf_{name}", signature)


_next_agent = _declare("next_agent")
_directory = _declare("directory", 1)
_record = _declare("record", 2)
_resource = _declare("resource", 1)
_cells = _declare("cells", 2)
_has = _declare("has", 2)
_contains = _declare("contains", 1)
_spawn = _declare("spawn", 1)
_clone = _declare("clone", 1)
_despawn = _declare("despawn", 1)
_draw = _declare("draw", 1)
_linked = _declare("linked", 3)
_search = _declare("search", 2, 4)

# The kinds of search, in the order of `Search::numbered`.
WITHIN, NEAREST, NEIGHBOURS, WRAP, RANDOM_CELL, RANDOM_EMPTY, RANDOM_NEIGHBOUR = range(7)

_NEAR = np.dtype(
    [("entity", "u8"), ("dx", "f8"), ("dy", "f8"), ("dz", "f8"), ("distance_squared", "f8")],
    align=True,
)


class _Handle(types.Type):
    """`detail` is a component's record type, or the dimensions of an index or a grid."""

    def __init__(self, detail: Any = None) -> None:
        self.detail = detail
        super().__init__(f"{type(self).__name__}({'' if detail is None else detail})")


class Component(_Handle):
    """The type of a component."""


class SpatialIndex(_Handle):
    """The type of a spatial index."""


class Grid(_Handle):
    """The type of a grid."""


class Bundle(_Handle):
    """The type of a bundle."""


class Relation(_Handle):
    """The type of a relation."""


class Random(_Handle):
    """The type of the agent's random stream."""


class World(_Handle):
    """The type of the world."""


class _HandleModel(models.StructModel):
    def __init__(self, manager: Any, handle: _Handle) -> None:
        members = [("visit", _WORD), ("position", _WORD), ("directory", _WORD)]
        super().__init__(manager, handle, members)


_HANDLES: dict[str, type[_Handle]] = {
    "component": Component,
    "index": SpatialIndex,
    "grid": Grid,
    "bundle": Bundle,
    "relation": Relation,
    "random": Random,
    "world": World,
}
for _handle in _HANDLES.values():
    register_model(_handle)(_HandleModel)
    make_attribute_wrapper(_handle, "visit", "_visit")
    make_attribute_wrapper(_handle, "position", "_position")


# The driver


def compile_driver(
    function: Callable[..., object], parameters: tuple[Parameter, ...], plain: tuple[Any, ...]
) -> Any:
    """A compiled function of a visit's address and plain arguments, which gives each its turn."""
    plain_types = numba.typeof(plain)
    bound = types.Tuple([_type_of(parameter, plain_types) for parameter in parameters])
    body = guarded(function)

    @intrinsic
    def bind(typing_context: Any, visit: Any, plain: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                _value_of(context, builder, kind, position, numba_type, *values)
                for (kind, position, _), numba_type in zip(parameters, bound, strict=True)
            ]
            return context.make_tuple(builder, bound, arguments)

        return bound(_WORD, plain), generate

    def drive(visit: int, plain: tuple[Any, ...]) -> None:
        arguments = bind(visit, plain)
        if uses_generators:
            _seed_generators(_draw(visit, 0))
        agent = _next_agent(visit)
        while agent:
            body(agent, *arguments)
            agent = _next_agent(visit)

    with compiling():
        _compile_body(body, (_WORD, *bound), parameters)
        code = "".join(one.library.get_llvm_str() for one in body.overloads.values())
        # Seeding takes longer than a visit of a hundred agents.
        uses_generators = "_random_state" in code
        return numba.njit([(types.int64, plain_types)], nogil=True, no_cfunc_wrapper=True)(drive)


def _compile_body(body: Any, arguments: tuple[Any, ...], parameters: tuple[Parameter, ...]) -> None:
    """Compiles it apart from the driver, so that an error speaks only of the user's code."""
    try:
        body.get_call_template(arguments, {})
    except TypingError as error:
        raise error.with_traceback(None) from None
    except KeyError as error:
        # That is all that Numba says about a field that a record lacks.
        records = [detail for kind, _, detail in parameters if kind in ("component", "resource")]
        known = "; ".join(", ".join(field[0] for field in fields) for fields, _ in records)
        raise TypingError(
            f"the kernel `{body.__name__}` uses the unknown field {error}\n"
            f"help: it sees only numbers, `bool`s and ids, which here are: {known}"
        ) from None


@register_jitable
def _seed_generators(bits: Any) -> None:
    """A kernel that calls Numba's global generators must depend on the state alone too."""
    np.random.seed(np.uint32(bits))  # noqa: NPY002
    global_random.seed(np.uint32(bits >> np.uint64(32)))  # type: ignore[arg-type]


def _type_of(parameter: Parameter, plain: Any) -> Any:
    kind, position, detail = parameter
    if kind == "plain":
        return plain[position]
    if kind == "cells":
        return types.Array(numba.from_dtype(np.dtype(detail[0])), detail[1], "C")
    if kind in ("component", "resource"):
        fields, size = detail
        names, formats, offsets = ([field[part] for field in fields] for part in range(3))
        layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
        detail = numba.from_dtype(np.dtype(layout, align=True))
    return detail if kind == "resource" else _HANDLES[kind](detail)


def _value_of(
    context: Any, builder: Any, kind: str, position: int, numba_type: Any, visit: Any, plain: Any
) -> Any:
    def call(function: Any, *words: int) -> Any:
        return _call(builder, function, visit, *map(visit.type, words))

    if kind == "plain":
        value = builder.extract_value(plain, position)
        context.nrt.incref(builder, numba_type, value)
        return value
    if kind == "resource":
        return builder.inttoptr(call(_resource, position), context.get_value_type(numba_type))
    if kind == "cells":
        address, *shape = (call(_cells, position, part) for part in range(numba_type.ndim + 1))
        return _array_at(context, builder, numba_type, address, shape)
    handle = cgutils.create_struct_proxy(numba_type)(context, builder)
    handle.visit = visit
    handle.position = context.get_constant(_WORD, position)
    if kind == "component":
        handle.directory = call(_directory, position)
    return handle._getvalue()


def _call(builder: Any, function: Any, *words: Any) -> Any:
    prototype = llvmlite.ir.FunctionType(words[0].type, [word.type for word in words])
    callee = cgutils.get_or_insert_function(builder.module, prototype, function.symbol)
    return builder.call(callee, words)


def _array_at(context: Any, builder: Any, array_type: Any, address: Any, shape: list[Any]) -> Any:
    array = context.make_array(array_type)(context, builder)
    item_size = context.get_abi_sizeof(context.get_data_type(array_type.dtype))
    strides = [context.get_constant(types.intp, item_size)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.inttoptr(address, array.data.type)
    populate_array(array, data, shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


# What the methods share


def _check_id(entity: Any) -> None:
    if not (isinstance(entity, types.Integer) and entity.bitwidth == 64):
        raise TypingError(
            f"expected an id, found a {entity}\n"
            "help: a variable that holds ids must never be given a signed integer such as 0 or -1, "
            "since Numba then makes it a float; use `sheaf_ecs.DANGLING` for none"
        )


@intrinsic
def _find_record(typing_context: Any, component: Any, entity: Any) -> Any:
    """Looks in the `Directory` of `src/kernel/sheet.rs`, and asks the visit if that is no help."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        handle = cgutils.create_struct_proxy(component)(context, builder, value=values[0])
        bits = values[1]
        word = bits.type
        half = llvmlite.ir.IntType(32)

        def load(address: Any, offset: int, kind: Any) -> Any:
            start = builder.add(address, word(offset))
            return builder.load(builder.inttoptr(start, kind.as_pointer()))

        found = cgutils.alloca_once_value(builder, word(0))
        index = builder.zext(builder.trunc(bits, half), word)
        is_listed = builder.icmp_unsigned("<", index, load(handle.directory, 8, word))
        with builder.if_then(is_listed):
            slot = builder.add(load(handle.directory, 0, word), builder.mul(index, word(16)))
            generation = builder.trunc(builder.lshr(bits, word(32)), half)
            is_same = builder.icmp_unsigned("==", load(slot, 0, half), generation)
            builder.store(builder.select(is_same, load(slot, 8, word), word(0)), found)
        with builder.if_then(builder.icmp_unsigned("==", builder.load(found), word(0))):
            builder.store(_call(builder, _record, handle.visit, handle.position, bits), found)
        return builder.load(found)

    return _WORD(component, _WORD), generate


@intrinsic
def _record_at(typing_context: Any, component: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[1], context.get_value_type(component.detail))

    return component.detail(component, _WORD), generate


@intrinsic
def _word_at(typing_context: Any, address: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = builder.inttoptr(values[0], context.get_value_type(_WORD).as_pointer())
        return builder.load(builder.gep(words, [values[1]]))

    return types.int64(_WORD, types.intp), generate


@intrinsic
def _fill(typing_context: Any, array: Any, address: Any) -> Any:
    """Copies the results that follow the count at `address`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = context.make_array(array)(context, builder, values[0])
        start = builder.add(values[1], context.get_constant(_WORD, 8))
        source = builder.inttoptr(start, cgutils.voidptr_t)
        cgutils.raw_memcpy(builder, target.data, source, target.nitems, target.itemsize)
        return context.get_dummy_value()

    return types.none(array, _WORD), generate


@register_jitable
def _found(address: Any, dtype: Any) -> Any:
    """The results of a search, copied, since the next search overwrites them."""
    found = np.empty(_word_at(checked(address), 0), dtype)
    _fill(found, address)
    return found


def _ask(place: Any, kind: int, point: Any, reach: Any) -> Any:
    """Makes a search, and gives the address of its results."""
    raise NotImplementedError("it exists only in compiled code")


@overload(_ask)
def _ask_compiled(place: Any, kind: Any, point: Any, reach: Any) -> Any:
    number = types.Integer if isinstance(place, Grid) else types.Integer | types.Float
    if not isinstance(point, types.NoneType) and not (
        isinstance(point, types.BaseTuple)
        and len(point) == place.detail
        and all(isinstance(coordinate, number) for coordinate in point)
    ):
        whole = "integers" if isinstance(place, Grid) else "numbers"
        raise TypingError(f"expected a tuple of {place.detail} {whole}, found {point}")
    if isinstance(point, types.NoneType):
        return lambda place, kind, point, reach: _search(
            place._visit, place._position, kind, 0.0, 0.0, 0.0, 0.0
        )
    last = place.detail - 1
    return lambda place, kind, point, reach: _search(
        place._visit, place._position, kind, point[0], point[1], point[last], reach
    )


def _point(place: Any, address: Any) -> Any:
    """The one result of a search for a cell or a point."""
    raise NotImplementedError("it exists only in compiled code")


@overload(_point)
def _point_compiled(place: Any, address: Any) -> Any:
    read = _word_at if isinstance(place, Grid) else _float_at
    if place.detail == 2:
        return lambda place, address: (read(checked(address), 1), read(address, 2))
    return lambda place, address: (read(checked(address), 1), read(address, 2), read(address, 3))


@register_jitable
def _float_at(address: Any, index: int) -> Any:
    return np.int64(_word_at(address, index)).view(np.float64)


# Components, the world, bundles and relations


@overload(operator.getitem)
def _get_record(component: Any, entity: Any) -> Any:
    if not isinstance(component, Component):
        return None
    _check_id(entity)
    return lambda component, entity: _record_at(component, checked(_find_record(component, entity)))


@intrinsic
def _copy_record(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(builder.load(values[1]), values[0])
        return context.get_dummy_value()

    return types.none(target, source), generate


@overload(operator.setitem)
def _set_record(component: Any, entity: Any, record: Any) -> Any:
    if not isinstance(component, Component):
        return None
    if record != component.detail:
        raise TypingError(f"expected a record of the same component, found {record}")
    return lambda component, entity, record: _copy_record(component[entity], record)


@overload(operator.contains)
def _is_in(holder: Any, entity: Any) -> Any:
    if not isinstance(holder, Component | World):
        return None
    _check_id(entity)
    if isinstance(holder, World):
        return lambda holder, entity: _contains(holder._visit, entity) != 0
    return lambda holder, entity: _has(holder._visit, holder._position, entity) != 0


@overload_method(World, "despawn")
def _world_despawn(world: Any, entity: Any) -> Any:
    _check_id(entity)

    def despawn(world: Any, entity: Any) -> Any:
        checked(_despawn(world._visit, entity))

    return despawn


@overload_method(World, "clone")
def _world_clone(world: Any, entity: Any) -> Any:
    _check_id(entity)
    return lambda world, entity: checked(_clone(world._visit, entity))


@overload_method(Bundle, "spawn")
def _bundle_spawn(bundle: Any) -> Any:
    return lambda bundle: checked(_spawn(bundle._visit, bundle._position))


@overload_method(Relation, "targets")
def _targets(links: Any, entity: Any) -> Any:
    _check_id(entity)
    return lambda links, entity: _found(
        _linked(links._visit, links._position, entity, 1), np.uint64
    )


@overload_method(Relation, "sources")
def _sources(links: Any, entity: Any) -> Any:
    _check_id(entity)
    return lambda links, entity: _found(
        _linked(links._visit, links._position, entity, 0), np.uint64
    )


# Random numbers, by the formulas of `_random.py`


@overload_method(Random, "random")
def _random(random: Any) -> Any:
    return lambda random: (_draw(random._visit, 0) >> np.uint64(11)) * 2.0**-53


@overload_method(Random, "uniform")
def _uniform(random: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    return lambda random, low=0.0, high=1.0: low + (high - low) * random.random()


@overload_method(Random, "normal")
def _normal(random: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
    def normal(random: Any, loc: Any = 0.0, scale: Any = 1.0) -> Any:
        radius = math.sqrt(-2.0 * math.log(1.0 - random.random()))
        return loc + scale * (radius * math.cos(2.0 * math.pi * random.random()))

    return normal


@overload_method(Random, "integers")
def _integers(random: Any, low: Any, high: Any = None) -> Any:
    if high is None or isinstance(high, types.NoneType | types.Omitted):
        return lambda random, low, high=None: random.integers(0, low)
    if not (isinstance(low, types.Integer) and isinstance(high, types.Integer)):
        raise TypingError(f"expected two integers, found {low} and {high}")

    def integers(random: Any, low: Any, high: Any = None) -> Any:
        if high <= low:
            raise ValueError("cannot draw from an empty range\nhelp: test for that case first")
        return np.int64(low) + np.int64(_draw(random._visit, np.int64(high) - np.int64(low)))

    return integers


# Spatial indexes and grids


@overload_method(SpatialIndex, "within")
def _index_within(index: Any, point: Any, radius: Any) -> Any:
    return lambda index, point, radius: _found(_ask(index, WITHIN, point, radius), _NEAR)


@overload_method(SpatialIndex, "nearest")
def _index_nearest(index: Any, point: Any, count: Any) -> Any:
    return lambda index, point, count: _found(_ask(index, NEAREST, point, count), _NEAR)


@overload_method(SpatialIndex, "wrap")
@overload_method(Grid, "wrap")
def _wrap(place: Any, point: Any) -> Any:
    return lambda place, point: _point(place, _ask(place, WRAP, point, 0))


@overload_method(Grid, "at")
def _grid_at(grid: Any, cell: Any) -> Any:
    return lambda grid, cell: grid.within(cell, 0)


@overload_method(Grid, "within")
def _grid_within(grid: Any, cell: Any, radius: Any) -> Any:
    return lambda grid, cell, radius: _found(_ask(grid, WITHIN, cell, radius), np.uint64)


@overload_method(Grid, "neighbours")
def _grid_neighbours(grid: Any, cell: Any, radius: Any) -> Any:
    return lambda grid, cell, radius: _found(_ask(grid, NEIGHBOURS, cell, radius), np.uint64)


@overload_method(Grid, "random_cell")
def _random_cell(grid: Any) -> Any:
    return lambda grid: _point(grid, _ask(grid, RANDOM_CELL, None, 0))


@overload_method(Grid, "random_empty")
def _random_empty(grid: Any) -> Any:
    return lambda grid: _point(grid, _ask(grid, RANDOM_EMPTY, None, 0))


@overload_method(Grid, "random_neighbour")
def _random_neighbour(grid: Any, cell: Any) -> Any:
    return lambda grid, cell: _point(grid, _ask(grid, RANDOM_NEIGHBOUR, cell, 0))
