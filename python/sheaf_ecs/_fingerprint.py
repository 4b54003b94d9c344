"""Hashes of a model's code and of the values that it uses, which are the same in every process."""

from __future__ import annotations

import contextlib
import copyreg
import dis
import functools
import hashlib
import importlib
import importlib.util
import random
import site
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ._world import World

_SCALARS = int, float, complex, str, bytes
_BUILT_IN = (*_SCALARS, bool, list, tuple, set, frozenset, dict, types.NoneType)


def fingerprint(model: Callable[..., Any]) -> dict[str, str]:
    """A hash of the model, and of each global variable, function and class that it can reach.

    Comments and line numbers do not count. Installed packages other than the model's own count by
    their versions.
    """
    function = getattr(model, "func", model)
    hasher = _Hasher(_package_of(getattr(function, "__module__", None)))
    hashes = {"the model": hasher.digest(model)}
    while hasher.waiting:
        name, value = hasher.waiting.pop()
        if name not in hashes:
            hashes[name] = hasher.digest(value)
    return hashes


class _Hasher:
    def __init__(self, own_package: str) -> None:
        self.waiting: list[tuple[str, Any]] = []
        self._own_package = own_package
        # It holds each value too, so that no other can get the same id.
        self._known: dict[int, tuple[Any, str]] = {}

    def digest(self, value: Any) -> str:
        if type(value) in _BUILT_IN and (value is None or isinstance(value, _SCALARS)):
            return _hash(value)
        if id(value) not in self._known:
            self._known[id(value)] = value, "itself"
            self._known[id(value)] = value, _hash((self._summary(value), self._subclass(value)))
        return self._known[id(value)][1]

    def _subclass(self, value: Any) -> str | None:
        """What a named tuple, an enum's member or a `defaultdict` has besides its contents."""
        if type(value) in _BUILT_IN or not isinstance(value, _BUILT_IN):
            return None
        return self.digest((type(value), getattr(value, "default_factory", None)))

    def _summary(self, value: Any) -> Any:
        match value:
            case World():
                return value.checksum()
            case np.ndarray() | np.generic() if value.dtype != object:
                return value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).digest()
            case int() | float() | complex() | str() | bytes():
                return repr(value)
            case list() | tuple():
                return [self.digest(item) for item in value]
            case set() | frozenset():
                return sorted(map(self.digest, value))
            case Mapping():
                return [self.digest(item) for item in value.items()]
            case types.ModuleType():
                return value.__name__, self._version(value.__name__)
            case types.CodeType():
                shape = value.co_argcount, value.co_kwonlyargcount, value.co_exceptiontable
                names = value.co_names, value.co_varnames
                return value.co_code, shape, names, self.digest(value.co_consts)
            case types.FunctionType():
                return self._function(value)
            case type() if self._is_users(value.__module__):
                members = {
                    name: member
                    for name, member in sorted(vars(value).items())
                    if not name.startswith("__") or isinstance(member, types.FunctionType)
                }
                return value.__name__, self.digest((value.__bases__, members))
            case type():
                return value.__name__, self._version(value.__module__)
        return self.digest(_parts(value))

    def _function(self, function: types.FunctionType) -> Any:
        captured = _captured(function)
        given = self.digest((captured, function.__defaults__, function.__kwdefaults__))
        module = function.__globals__.get("__name__")
        if not self._is_users(module):
            return function.__name__, given, self._version(module)
        codes = list(_nested(function.__code__))
        attributes = sorted({name for code in codes for name in code.co_names})
        used = captured
        for code in codes:
            for name, value in self._looked_up(code, function.__globals__):
                self.waiting.append((f"`{module}.{name}`", value))
                used = [*used, value]
        self._list_attributes(used, attributes)
        return given, self.digest((function.__code__, vars(function)))

    def _looked_up(self, code: types.CodeType, scope: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        """The global variables that the code reads, and the user's modules that it imports."""
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for position, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
                yield step.argval, scope[step.argval]
            elif step.opname == "IMPORT_NAME":
                # An import that fails here is left for the run to report.
                with contextlib.suppress(ImportError, ValueError):
                    relative = "." * steps[position - 2].argval + step.argval
                    name = importlib.util.resolve_name(relative, scope.get("__package__"))
                    if self._is_users(name):
                        yield f"import {name}", importlib.import_module(name)

    def _list_attributes(self, values: list[Any], names: list[str]) -> None:
        """Lists whatever code that has those names could take from the user's modules."""
        seen = set()
        waiting = [*values]
        while waiting:
            module = waiting.pop()
            if not isinstance(module, types.ModuleType) or module in seen:
                continue
            seen.add(module)
            if self._is_users(module.__name__):
                found = {name: vars(module)[name] for name in names if name in vars(module)}
                self.waiting += [(f"`{module.__name__}.{name}`", found[name]) for name in found]
                waiting += found.values()

    def _is_users(self, module: str | None) -> bool:
        package = _package_of(module)
        return package != __package__ and (package == self._own_package or _is_local(package))

    def _version(self, module: str | None) -> str | None:
        version = getattr(sys.modules.get(_package_of(module)), "__version__", None)
        return version if isinstance(version, str) else None


def _hash(summary: Any) -> str:
    return hashlib.sha256(repr(summary).encode()).hexdigest()[:16]


def _package_of(module: str | None) -> str:
    return (module or "__main__").partition(".")[0]


def _is_local(package: str) -> bool:
    """Whether it is neither installed nor a part of Python."""
    if package in sys.stdlib_module_names:
        return False
    loaded = sys.modules.get(package)
    spec = importlib.util.find_spec(package) if loaded is None else loaded.__spec__
    places = [] if spec is None else [spec.origin, *(spec.submodule_search_locations or [])]
    return not any(place and place.startswith(_installed()) for place in places)


@functools.cache
def _installed() -> tuple[str, ...]:
    return (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("platlib"))


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _captured(function: types.FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        # A variable that has not been assigned yet has no value.
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    return values


def _parts(value: Any) -> Any:
    """The function inside a wrapper, or else what `pickle` would rebuild an object from."""
    # Each process seeds these generators anew, so their state says nothing about the model.
    owner = getattr(value, "__self__", None)
    if owner is random.seed.__self__ or owner is np.random.normal.__self__:  # type: ignore[attr-defined]
        return type(owner).__name__, value.__name__
    match value:
        case types.MethodType():
            return value.__func__, value.__self__
        case property():
            return value.fget, value.fset
        case functools.cached_property():
            return value.func
    if hasattr(value, "__wrapped__"):
        return value.__wrapped__, _compiler_options(value)
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        parts = value.__reduce_ex__(2) if reduce is None else reduce(value)
    except Exception:
        return type(value).__name__
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


def _compiler_options(wrapper: Any) -> list[str]:
    """What `numba.njit` was told, apart from the signatures that it has merely met in calls."""
    declared = None if getattr(wrapper, "_can_compile", True) else wrapper.nopython_signatures
    options = {**getattr(wrapper, "targetoptions", {}), **getattr(wrapper, "locals", {})}
    stable = {name: sorted(it) if isinstance(it, set) else it for name, it in options.items()}
    return [str(declared), str(stable)]
