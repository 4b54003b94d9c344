"""Compiles a kernel, and every function that it calls, so that no mistake in them can crash.

Each function gets bounds checks, whatever it was declared with, and asks the visit whether to go on
before it calls others and in each round of a `while` loop. What Numba cannot check is refused.
"""

from __future__ import annotations

import contextlib
import types
from collections.abc import Callable, Iterator
from typing import Any

import numba
from numba.core import (
    analysis,
    compiler,
    compiler_machinery,
    config,
    ir,
    ir_utils,
    typed_passes,
    untyped_passes,
)
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from ._kernel import Kernel

# Only compiled code calls these functions, and a wrapper for Python would take time to compile.
UNWRAPPED = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

# These options of a helper decide its results. `parallel` would lose its exceptions.
_KEPT_OPTIONS = ("error_model", "fastmath")

_check_in = numba.types.ExternalFunction("sheaf_check_in", numba.types.uint64())


# The guarded version of each function that the kernel being compiled calls. Another kernel gets its
# own, since Numba takes global variables as constants, and those may have changed by then.
_twins: dict[Any, Any] = {}


class _Failed(Exception):
    """Leaves the kernel. The visit has the real exception, and raises that instead."""


@register_jitable
def checked(word: Any) -> Any:
    """The result of a call into the visit, unless that has failed."""
    if word == 0:
        raise _Failed
    return word


@register_jitable
def _go_on() -> None:
    checked(_check_in())


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Gives bounds checks to what Numba compiles by itself too, such as inner functions."""
    with global_compiler_lock:
        usual, config.BOUNDSCHECK = config.BOUNDSCHECK, 1
        try:
            yield
        finally:
            config.BOUNDSCHECK = usual
            _twins.clear()


def guarded(function: Callable[..., object], **options: Any) -> Any:
    """The function, to be compiled with the checks."""
    return numba.njit(function, boundscheck=True, pipeline_class=_Compiler, **UNWRAPPED, **options)


def _replacement(value: Any) -> Any:
    """What stands for a global value in guarded code."""
    if isinstance(value, tuple):
        items = [_replacement(item) for item in value]
        is_same = all(new is old for new, old in zip(items, value, strict=True))
        # A named tuple keeps its class.
        return value if is_same else tuple.__new__(type(value), items)
    if isinstance(value, Kernel):
        value = value.function
    if not (isinstance(value, Dispatcher) or _is_plain_function(value)):
        return value
    if value in _twins.values():
        return value
    if value in _twins:
        return _twins[value]
    options = getattr(value, "targetoptions", {})
    twin = _twins[value] = guarded(
        getattr(value, "py_func", value),
        locals=getattr(value, "locals", {}),
        **{name: options[name] for name in _KEPT_OPTIONS if name in options},
    )
    if isinstance(value, Dispatcher) and not value._can_compile:
        # It was declared with signatures, which convert its arguments.
        for signature in value.nopython_signatures:
            twin.compile(signature)
        twin.disable_compile()
    return twin


def _is_plain_function(value: Any) -> bool:
    """Whether it is written in Python, and Numba has no version of its own."""
    if not isinstance(value, types.FunctionType):
        return False
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context._get_global_type(value) is None


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Guard(compiler_machinery.FunctionPass):
    _name = "sheaf_guard"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = ir_utils.build_definitions(code.blocks)
        for block in code.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value = _global_value(code, assignment.value)
                if (twin := _replacement(value)) is not value:
                    name = getattr(value, "__name__", "helpers")
                    assignment.value = ir.Global(name, twin, assignment.loc)
        for label in _places_to_check_in(code, state.args):
            _prepend_call(code.blocks[label], _go_on)
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def _global_value(code: Any, expression: Any) -> Any:
    """The value of a global or captured name, or of an attribute of a module. Otherwise `None`."""
    if isinstance(expression, ir.Global | ir.FreeVar):
        return expression.value
    if isinstance(expression, ir.Expr) and expression.op == "getattr":
        owner = _global_value(code, ir_utils.guard(ir_utils.get_definition, code, expression.value))
        if isinstance(owner, types.ModuleType):
            return getattr(owner, expression.attr, None)
    return None


def _places_to_check_in(code: Any, argument_types: Any) -> set[int]:
    """The head of each `while` loop, and the entry of a function that could be recursive."""
    loops = analysis.compute_cfg_from_blocks(code.blocks).loops()
    places = {head for head in loops if not any(code.blocks[head].find_exprs("iternext"))}
    values = (one.value for block in code.blocks.values() for one in block.find_insts(ir.Assign))
    constants = (value.value for value in values if isinstance(value, ir.Global | ir.FreeVar))
    arguments = (isinstance(kind, numba.types.Dispatcher) for kind in argument_types)
    if any(arguments) or any(isinstance(constant, Dispatcher | tuple) for constant in constants):
        places.add(min(code.blocks))
    return places


def _prepend_call(block: Any, function: Callable[[], None]) -> None:
    callee = block.scope.redefine("$check_in", block.loc)
    result = block.scope.redefine("$checked_in", block.loc)
    block.body[:0] = [
        ir.Assign(ir.Global(function.__name__, function, block.loc), callee, block.loc),
        ir.Assign(ir.Expr.call(callee, (), (), block.loc), result, block.loc),
    ]


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseUnchecked(compiler_machinery.AnalysisPass):
    _name = "sheaf_refuse_unchecked"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.body:
                if problem := _unchecked_use(statement, state.typemap):
                    raise TypingError(problem, loc=statement.loc)
        return False


def _unchecked_use(statement: Any, types_of: Any) -> str | None:
    """Why the statement could reach memory with no bounds check, if it could."""
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        used = types_of[statement.target.name]
    elif not (isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)):
        return None
    elif statement.value.op in ("getitem", "static_getitem"):
        used = types_of[statement.value.value.name]
    elif statement.value.op == "call":
        used = types_of[statement.value.func.name]
    else:
        return None
    if isinstance(used, numba.types.NumpyFlatType):
        return "Numba does not check an index into `flat`\nhelp: index the array, or its `ravel()`"
    if isinstance(used, numba.types.ClassType):
        return "a kernel cannot check the code of a `jitclass`\nhelp: use functions and tuples"
    return None


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_Guard, untyped_passes.LiteralUnroll)
        pipeline.add_pass_after(_RefuseUnchecked, typed_passes.NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]
