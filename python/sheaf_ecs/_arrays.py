"""Turns what users pass into arrays of exactly a column's type, losing nothing on the way."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._definitions import DTYPES, Bundle, Description
from .errors import DataError

Ids: TypeAlias = NDArray[np.uint64]
Parts: TypeAlias = list[tuple[str, list[tuple[str, Any]]]]

_ACCEPTED_KINDS = {"f": "biuf", "i": "biu", "u": "biu", "b": "b", "U": "U"}
_LIMITS = {
    kind: (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    for kind, dtype in DTYPES.items()
    if dtype.kind in "iu"
}


def exactly(values: Any, kind: str, what: str) -> NDArray[Any]:
    """One value or a flat array of the Rust type `kind`. Only floats are rounded."""
    dtype = DTYPES[kind]
    array = np.asarray(values)
    if array.ndim > 1:
        raise DataError(f"{what} has the shape {array.shape}\nhelp: give one value or a flat array")
    if hasattr(values, "mask") and np.ma.isMaskedArray(values) and np.ma.getmaskarray(values).any():
        raise DataError(f"{what} has masked values\nhelp: fill them or leave them out")
    if array.dtype == dtype:
        return array
    if array.size == 0:
        return array.astype(dtype)
    if dtype.kind in "iu" and array.dtype.kind in "fO" and _are_integers(values):
        # NumPy makes floats of a list that has both small and very large integers.
        array = np.array(values, dtype=object)
    elif array.dtype.kind not in _ACCEPTED_KINDS[dtype.kind] or (
        (dtype.kind == "U" or kind == "Entity") and array.dtype.kind in "Ub"
    ):
        raise DataError(
            f"{what} takes `{kind}`, not {array.dtype}\n"
            f"help: if that is what you mean, convert it with `.astype(np.{dtype.type.__name__})`"
        )
    if dtype.kind in "iu":
        low, high = _LIMITS[kind]
        for extreme in (int(np.minimum.reduce(array, None)), int(np.maximum.reduce(array, None))):
            if not low <= extreme <= high:
                raise DataError(
                    f"{extreme} does not fit in {what}, a `{kind}`\n"
                    f"help: give a whole number from {low} to {high}"
                )
    if kind != "f32" and array.itemsize <= 8:
        return array.astype(dtype)
    try:
        with np.errstate(over="raise"):
            return array.astype(dtype)
    except FloatingPointError:
        raise DataError(
            f"a number is too large for {what}, a `{kind}`\nhelp: make the field `np.float64`"
        ) from None


def _are_integers(values: Any) -> bool:
    items = values if isinstance(values, list | tuple) else [values]
    return all(isinstance(item, int | np.integer) for item in items)


def packed(array: NDArray[Any]) -> NDArray[Any]:
    """The array with at least one axis, contiguous and aligned, as the native half reads it."""
    array = np.ascontiguousarray(array)
    return array if array.flags.aligned else array.copy()


def as_ids(ids: ArrayLike) -> Ids:
    """One id or several, as an array."""
    return packed(exactly(ids, "Entity", "the list of ids"))


def is_column(values: Any) -> bool:
    """Whether a field that is not a number was given a value for each entity."""
    if isinstance(values, np.ndarray):
        return values.ndim > 0
    return isinstance(values, Iterable) and not isinstance(values, str | bytes | dict)


def as_list(values: Any) -> list[Any]:
    """The items of a list, or of an array of any library."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "UT":
        values = values.tolist()
    return list(values.to_pylist() if hasattr(values, "to_pylist") else values)


def as_parts(
    bundle: Bundle,
    describe: Callable[[str], Description],
    count: int | None,
    is_single: bool = False,
) -> tuple[int, Parts]:
    """The number of rows, and a full column for each field that is given.

    If `is_single`, a list is one entity's value, and not a value for each entity.
    """
    parts: Parts = []
    for component, given in bundle._values.items():
        description = describe(component.name)
        fields = []
        for path, values in given.items():
            what = f"`{component.name}.{path}`"
            column: Any
            if path in description.columns:
                column = exactly(values, description.columns[path], what)
                length = len(column) if column.ndim else None
            elif path not in description.paths():
                raise DataError(description.unknown_field(path))
            elif is_column(values) and not is_single:
                column = as_list(values)
                length = len(column)
            else:
                column = [values]
                length = None
            if count is None:
                count = length
            elif length not in (None, count):
                raise DataError(
                    f"{what} has {length} values for {count} entities\n"
                    "help: give one value for each, or one for all"
                )
            fields.append((path, column))
        parts.append((component.name, fields))
    count = 1 if count is None else count
    if count < 0:
        raise DataError(f"cannot spawn {count} entities\nhelp: give a count from 0 up")
    return count, [
        (name, [(path, _repeated(column, count)) for path, column in fields])
        for name, fields in parts
    ]


def _repeated(column: Any, count: int) -> Any:
    if isinstance(column, list):
        return column if len(column) == count else column * count
    return packed(column) if column.ndim else np.full(count, column)


def caller() -> str:
    """The file and line of the user's code that is asking for a view."""
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"
