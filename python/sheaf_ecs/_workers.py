"""Where the runs of a sweep take place: in this process, in local processes or on Ray."""

from __future__ import annotations

import collections
import concurrent.futures
import contextlib
import functools
import pickle
import random
import traceback
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._world import World
from .errors import SweepError

if TYPE_CHECKING:
    import pyarrow

Task: TypeAlias = tuple[dict[str, Any], int]
"""A run's parameters and its seed."""

Outcomes: TypeAlias = Generator[tuple[int, "pyarrow.Table | str"], None, None]
"""The position of each task as it ends, with its rows or with why it failed."""

_PATIENCE = 0.1
"""The seconds that a wait may last. Once polars is imported, Ctrl+C no longer ends one."""


def start(
    job: bytes, tasks: list[Task], workers: int | None, ray: str | bool, retries: int
) -> contextlib.closing[Outcomes]:
    """Runs the tasks of a job, which is a pickled model and world. Closing it stops them."""
    if ray:
        return contextlib.closing(_on_ray(job, tasks, workers, ray, retries))
    if workers == 0:
        return contextlib.closing(_here(job, tasks))
    return contextlib.closing(_in_processes(job, tasks, workers, retries))


@functools.lru_cache(maxsize=1)
def _open(job: bytes) -> tuple[Callable[..., Any], bytes | None]:
    """A worker keeps its model, so that the model's kernels are compiled once."""
    opened: tuple[Callable[..., Any], bytes | None] = pickle.loads(job)
    return opened


def _run(job: bytes, point: dict[str, Any], seed: int) -> pyarrow.Table:
    model, warmed = _open(job)
    world: World = World() if warmed is None else pickle.loads(warmed)
    world.random.reseed(seed)
    # A model that uses the global generators must not depend on what its worker ran before.
    random.seed(seed)
    np.random.seed(divmod(seed, 2**32))  # noqa: NPY002
    return _as_table(model(world, **point))


def _try(job: bytes, point: dict[str, Any], seed: int) -> pyarrow.Table | str:
    try:
        return _run(job, point, seed)
    except (Exception, SystemExit):
        return traceback.format_exc()


def _as_table(results: Any) -> pyarrow.Table:
    import pyarrow

    if isinstance(results, Mapping):
        columns = {name: one for name, one in results.items() if _is_column(one)}
        count = len(next(iter(columns.values()))) if columns else 1
        return pyarrow.table(
            {name: columns.get(name, [one] * count) for name, one in results.items()}
        )
    if hasattr(results, "__arrow_c_stream__"):
        return pyarrow.table(results)
    rows = list(results) if isinstance(results, Iterable) else [results]
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError(
            f"the model returned a `{type(results).__name__}`\n"
            "help: return a dict or a table, or yield a dict for each row"
        )
    names = dict.fromkeys(name for row in rows for name in row)
    return pyarrow.table({name: [row.get(name) for row in rows] for name in names})


def _is_column(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes | Mapping)


def _here(job: bytes, tasks: list[Task]) -> Outcomes:
    """An exception comes straight out, for a debugger."""
    own_states = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        for position, task in enumerate(tasks):
            yield position, _run(job, *task)
    finally:
        random.setstate(own_states[0])
        np.random.set_state(own_states[1])  # noqa: NPY002
        _open.cache_clear()


_job = b""


def _receive(job: bytes) -> None:
    global _job
    _job = job


def _try_received(task: Task) -> pyarrow.Table | str:
    return _try(_job, *task)


def _in_processes(job: bytes, tasks: list[Task], workers: int | None, retries: int) -> Outcomes:
    """Each process is a pool of its own, so that its death costs only the run that it had."""
    import loky

    def new_worker() -> Any:
        return loky.ProcessPoolExecutor(max_workers=1, initializer=_receive, initargs=(job,))

    waiting = collections.deque(range(len(tasks)))
    idle = [new_worker() for _ in range(min(workers or loky.cpu_count(), len(tasks)))]
    busy: dict[concurrent.futures.Future[Any], tuple[int, Any]] = {}
    deaths: collections.Counter[int] = collections.Counter()
    try:
        while waiting or busy:
            while waiting and idle:
                try:
                    future = idle[-1].submit(_try_received, tasks[waiting[0]])
                    busy[future] = waiting.popleft(), idle.pop()
                except loky.BrokenProcessPool:
                    idle[-1] = new_worker()
            ended, _ = concurrent.futures.wait(busy, _PATIENCE, "FIRST_COMPLETED")
            for future in ended:
                position, worker = busy.pop(future)
                if not isinstance(future.exception(), loky.BrokenProcessPool):
                    idle.append(worker)
                    yield position, future.result()
                    continue
                idle.append(new_worker())
                deaths[position] += 1
                if deaths[position] <= retries:
                    waiting.appendleft(position)
                else:
                    yield (
                        position,
                        f"its worker died {deaths[position]} times: {future.exception()}",
                    )
    finally:
        for worker in idle:
            worker.shutdown(wait=False)
        for _, worker in busy.values():
            worker.shutdown(kill_workers=True)


def _on_ray(
    job: bytes, tasks: list[Task], workers: int | None, address: str | bool, retries: int
) -> Outcomes:
    try:
        import ray
    except ImportError:
        raise SweepError("Ray is not installed\nhelp: `pip install ray`") from None

    was_connected = ray.is_initialized()
    if was_connected != (address is True):
        raise SweepError(
            f"this process has {'already joined a' if was_connected else 'joined no'} Ray cluster\n"
            "help: give `ray=True` after your own `ray.init`, and otherwise the cluster's address"
        )
    if not was_connected:
        ray.init(address=address)
    busy: dict[Any, int] = {}
    try:
        remote = ray.remote(max_retries=retries)(_try)
        shared_job = ray.put(job)
        waiting = collections.deque(range(len(tasks)))
        while waiting or busy:
            # Enough tasks wait to make an autoscaler grow the cluster.
            while waiting and len(busy) < (workers or 10_000):
                position = waiting.popleft()
                busy[remote.remote(shared_job, *tasks[position])] = position
            for ended in ray.wait(list(busy), timeout=_PATIENCE)[0]:
                try:
                    outcome = ray.get(ended)
                except ray.exceptions.RayError as error:
                    outcome = f"Ray gave up on it: {error}"
                yield busy.pop(ended), outcome
    finally:
        for task in busy:
            ray.cancel(task, force=True)
        if not was_connected:
            ray.shutdown()
