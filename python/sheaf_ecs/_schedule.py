"""Schedules, which run systems step by step."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias

from . import _native
from ._kernel import Visit
from .errors import BusyError, DataError

if TYPE_CHECKING:
    from ._world import World

System: TypeAlias = Callable[["World"], object]
Phase: TypeAlias = Literal["startup", "first", "fixed_update", "update", "post_update", "last"]


class Time(NamedTuple):
    """The world's clock. Inside a step, `delta` is its length and `steps` counts it."""

    steps: int
    frames: int
    delta: float
    elapsed: float


class _Entry(NamedTuple):
    system: System
    name: str
    phase: Phase
    before: list[str]
    after: list[str]
    run_if: System | None


class Schedule:
    """Systems that run one after another: functions of the world, visits and recorders.

    >>> import sheaf_ecs as sheaf
    >>> world = sheaf.World()
    >>> def report(world):
    ...     print("step", world.time.steps)
    >>> sheaf.Schedule(report).step(world, 2)
    step 1
    step 2
    """

    def __init__(self, *systems: System) -> None:
        self._native = _native.Schedule()
        self._entries: list[_Entry] = []
        self._is_running = False
        for system in systems:
            self.add(system)

    def __reduce__(self) -> tuple[Any, ...]:
        return Schedule, (), self._entries

    def __setstate__(self, entries: list[_Entry]) -> None:
        for entry in entries:
            self._add(entry)

    def add(
        self,
        system: System,
        *,
        phase: Phase = "fixed_update",
        name: str | None = None,
        before: System | str | Iterable[System | str] = (),
        after: System | str | Iterable[System | str] = (),
        run_if: System | None = None,
    ) -> Self:
        """Adds a system after the others, or where `before` and `after` say.

        Its name is that of its function unless given, and keys its random streams.
        """
        if not callable(system):
            raise TypeError(f"{system!r} is not a system\nhelp: pass a function of the world")
        taken = {entry.name for entry in self._entries}
        if name in taken:
            raise DataError(f"the schedule has a system called `{name}`\nhelp: give another name")
        if name is None:
            name = _name_of(system)
            numbered = (f"{_name_of(system)} {number}" for number in range(2, len(taken) + 3))
            while name in taken:
                name = next(numbered)
        self._add(_Entry(system, name, phase, self._names(before), self._names(after), run_if))
        return self

    def step(self, world: World, steps: int = 1) -> None:
        """Runs the phase `fixed_update` that many times, after any start-up systems.

        If a system raises, the rest of its step still runs, and then the exception comes out.
        """
        self._run(world, steps, None)

    def run(self, world: World, seconds: float) -> None:
        """Runs one frame of that length: every phase, with as many steps as have built up."""
        self._run(world, 1, seconds)

    def _run(self, world: World, times: int, seconds: float | None) -> None:
        self._check_idle()
        calls = [_call_of(entry) for entry in self._entries]
        self._is_running = True
        try:
            for _ in range(times):
                self._native.run(world._home, calls, world, seconds)
        finally:
            self._is_running = False

    def _add(self, entry: _Entry) -> None:
        self._check_idle()
        self._native.add(entry.phase, entry.name, len(self._entries), entry.before, entry.after)
        self._entries.append(entry)

    def _check_idle(self) -> None:
        if self._is_running:
            raise BusyError(
                "the schedule is running\nhelp: wait for it to end, or make one for each thread"
            )

    def _names(self, systems: System | str | Iterable[System | str]) -> list[str]:
        listed = [systems] if isinstance(systems, str) or callable(systems) else systems
        names = []
        for system in listed:
            added = [entry.name for entry in self._entries if entry.system == system]
            names += added or [system if isinstance(system, str) else _name_of(system)]
        return names


def _name_of(system: System) -> str:
    if isinstance(system, functools.partial):
        return _name_of(system.func)
    return getattr(system, "__name__", type(system).__name__)


def _call_of(entry: _Entry) -> System:
    call = entry.system
    # Random numbers that are keyed by the step would repeat in the frames between two steps.
    if isinstance(call, Visit) and entry.phase == "fixed_update":
        call = call._run
    condition = entry.run_if
    if condition is None:
        return call
    return lambda world: condition(world) and call(world)
