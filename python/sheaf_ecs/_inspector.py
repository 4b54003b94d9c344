"""Shows and edits a running world in a browser."""

from __future__ import annotations

import itertools
import os
import time
from typing import TYPE_CHECKING, Self

from . import _native
from .errors import SheafError

if TYPE_CHECKING:
    from ._schedule import Schedule
    from ._world import World


class Inspector:
    """Serves the page at `url`, on 127.0.0.1. The page gets its answers while `poll` is called.

    With a `save_file`, the page has a button that saves the world there.
    """

    def __init__(
        self,
        world: World,
        *,
        title: str = "Sheaf",
        port: int = 0,
        save_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self._world = world
        self._server: _native.Inspector | None = _native.Inspector(title, port, save_file)
        self.url = self._server.url()

    def poll(self) -> bool:
        """Answers the page, and says whether to take a step, which is not so while it is paused."""
        return self._running_server().poll(self._world._home)

    def run(self, schedule: Schedule, steps: int | None = None, *, rate: float = 60.0) -> None:
        """Takes at most `rate` steps a second as the page allows, until `steps` or Ctrl+C."""
        for _ in itertools.count() if steps is None else range(steps):
            due = time.monotonic() + 1.0 / rate
            while not self.poll():
                time.sleep(0.005)
            schedule.step(self._world)
            self._running_server().record_timings(schedule._native)
            time.sleep(max(0.0, due - time.monotonic()))

    def close(self) -> None:
        """Stops the server."""
        self._server = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Inspector at {self.url}>"

    def _running_server(self) -> _native.Inspector:
        if self._server is None:
            raise SheafError("the inspector is closed\nhelp: make a new one")
        return self._server
