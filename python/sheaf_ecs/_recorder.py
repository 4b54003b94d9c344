"""Streams a run to Parquet files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Self

from . import _native
from .errors import SheafError

if TYPE_CHECKING:
    from ._query import Query
    from ._resources import Resource
    from ._world import World


class Recorder:
    """Writes queries and resources to a new folder every few steps, in bounded memory.

    Each query of `entities` gets the subfolder of its key, and the resources share `resources`.
    Add the recorder to a schedule, or call `record`. Use it in a `with` block, which finishes it.
    """

    def __init__(
        self,
        world: World,
        folder: str | os.PathLike[str],
        *,
        entities: Mapping[str, Query] | None = None,
        resources: Iterable[Resource] = (),
        every: int = 1,
    ) -> None:
        self._world = world
        queries = [(name, query._on(world)._native) for name, query in (entities or {}).items()]
        names = [resource._name for resource in resources]
        self._native = _native.Recorder(world._home, folder, queries, names, every)

    def record(self, step: int | None = None) -> bool:
        """Adds rows if the step is due, and says whether it was. The default is the world's."""
        step = self._world.time.steps if step is None else step
        return self._native.record(self._world._home, step)

    def __call__(self, world: World) -> None:
        """Records as a system."""
        if world is not self._world:
            raise SheafError("the recorder is for another world\nhelp: make one for each world")
        self.record()

    def flush(self) -> None:
        """Writes out what has been recorded, so that it survives a crash."""
        self._native.flush()

    def close(self) -> None:
        """Writes the rest, and ends the recording."""
        self._native.finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
