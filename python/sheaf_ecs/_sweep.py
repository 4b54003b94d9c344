"""Runs a model over parameters and replicates, into one Parquet dataset."""

from __future__ import annotations

import dataclasses
import hashlib
import itertools
import json
import operator
import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _workers
from ._fingerprint import fingerprint
from ._world import World
from .errors import DataError, SweepError

if TYPE_CHECKING:
    import pyarrow
    import pyarrow.dataset

_IDENTITY_KEY = b"sheaf.sweep"
_CODE_KEY = b"sheaf.model"
_OWN_COLUMNS = ("replicate", "seed")


def sweep(
    model: Callable[..., Any],
    parameters: Mapping[str, Any] | Iterable[Mapping[str, Any]],
    output: str | os.PathLike[str],
    *,
    replicates: int = 1,
    seed: int = 0,
    world: World | None = None,
    workers: int | None = None,
    ray: str | bool = False,
    retries: int = 2,
    progress: bool = True,
    accept_changes: bool = False,
) -> pyarrow.dataset.Dataset:
    """Calls `model(world, **point)` for each point and replicate, and returns the results.

    Args:
        model: Returns a dict of values, a dict of columns, a table, or an iterable of dicts, which
            it may yield. Each row gains the columns of the parameters, `replicate` and `seed`.
        parameters: A dict of lists for every combination, or a list of dicts for just those.
        output: A folder, which gets a Parquet file for each run. The runs that it has are not done
            again, so a second call resumes the sweep or extends it.
        replicates: How often each point is run.
        seed: With the point and the replicate, it decides each run's seed. Nothing else does.
        world: A warmed-up world, of which each run gets a reseeded copy instead of an empty one.
        workers: The number of processes, by default one for each core, or of Ray tasks at once.
            With 0 the runs take place in this process, for debugging.
        ray: The address of a Ray cluster, or `True` for the one that `ray.init` has joined.
        retries: How often a run is started again after its worker died.
        progress: Whether to show a progress bar.
        accept_changes: Whether to keep the folder's runs although the model's code, or a value that
            it uses, has changed since. Give it after a change that leaves their results alone.

    Raises:
        SweepError: If a run raised or kept killing its worker, once the other runs are done. Also
            if the folder has the runs of another sweep, or of another version of the model.
    """
    import cloudpickle
    import pyarrow.dataset
    from tqdm.auto import tqdm

    if replicates < 1 or retries < 0 or (workers or 0) < 0:
        raise DataError(
            "a sweep cannot have fewer than one replicate, or negative workers or retries\n"
            "help: leave the argument out for its default"
        )
    runs = _plan(_points(parameters), replicates, operator.index(seed))
    folder = _Folder(Path(output), _identity(model, runs[0], seed, world), fingerprint(model))
    finished = folder.finished(accept_changes)
    pending = [run for run in runs if run.file not in finished]
    job = cloudpickle.dumps((model, None if world is None else pickle.dumps(world)))
    tasks = [(run.point, run.seed) for run in pending]
    failures = []
    done = len(runs) - len(pending)
    with (
        tqdm(total=len(runs), initial=done, unit="run", disable=not progress) as bar,
        _workers.start(job, tasks, workers, ray, retries) as outcomes,
    ):
        for position, outcome in outcomes:
            run = pending[position]
            failure = outcome if isinstance(outcome, str) else folder.add(run, outcome)
            if failure is not None:
                failures.append(f"{run.point}, replicate {run.replicate}: {failure}")
                bar.set_postfix(failed=len(failures))
            bar.update()
    folder.unify()
    if failures:
        raise SweepError(
            f"{len(failures)} of {len(runs)} runs failed, among them {failures[0]}\n"
            "help: the same call runs only those again, with `accept_changes=True` if you mend the "
            "model; `workers=0` runs them in this process"
        )
    return pyarrow.dataset.dataset([str(folder.path / run.file) for run in runs], format="parquet")


@dataclasses.dataclass(frozen=True)
class _Run:
    point: dict[str, Any]
    replicate: int
    seed: int
    file: str


def _points(parameters: Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    if isinstance(parameters, Mapping):
        axes = [
            values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
            for values in parameters.values()
        ]
        parameters = [dict(zip(parameters, one, strict=True)) for one in itertools.product(*axes)]
    points = [{name: _plain(name, value) for name, value in one.items()} for one in parameters]
    if not points or any(point.keys() != points[0].keys() for point in points):
        raise DataError(
            "the sweep has no points, or its points differ in their parameters\n"
            "help: give every parameter at least one value, and every point the same parameters"
        )
    return points


def _plain(name: str, value: Any) -> Any:
    """The value as JSON and Parquet can hold it."""
    if name in _OWN_COLUMNS:
        raise DataError(f"a parameter cannot be called `{name}`\nhelp: the sweep adds that column")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        items = [_plain(name, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if value is None or isinstance(value, int | float | str):
        return value
    raise DataError(
        f"the parameter `{name}` cannot be a `{type(value).__name__}`\n"
        "help: give numbers, strings or lists of them, and let the model look up anything else"
    )


def _canonical(value: Any) -> Any:
    """1 and 1.0 are one point, as they are one value in the dataset."""
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _plan(points: list[dict[str, Any]], replicates: int, seed: int) -> list[_Run]:
    import pyarrow

    for name in points[0]:
        try:
            pyarrow.array([point[name] for point in points])
        except (pyarrow.ArrowException, OverflowError) as error:
            raise DataError(
                f"the values of `{name}` fit no one column: {error}\nhelp: give them one type"
            ) from None
    runs: dict[str, _Run] = {}
    for point, replicate in itertools.product(points, range(replicates)):
        values = {name: _canonical(value) for name, value in point.items()}
        key = json.dumps([seed, values, replicate], sort_keys=True)
        digest = hashlib.sha256(key.encode()).digest()
        file = f"run-{digest[:12].hex()}.parquet"
        # 63 bits fit the signed integers that every reader of Parquet has.
        runs.setdefault(file, _Run(point, replicate, int.from_bytes(digest[-8:]) >> 1, file))
    return list(runs.values())


def _identity(model: Callable[..., Any], run: _Run, seed: int, world: World | None) -> bytes:
    """What runs must have in common to share a folder, whatever has become of the model's code."""
    function = getattr(model, "func", model)
    identity = {
        "model": getattr(function, "__name__", type(function).__name__),
        "parameters": sorted(run.point),
        "seed": seed,
        "world": None if world is None else world.checksum(),
    }
    return json.dumps(identity).encode()


class _Folder:
    """The dataset's files. Each appears whole, by a rename, and says which sweep it is from."""

    def __init__(self, path: Path, identity: bytes, code: dict[str, str]) -> None:
        self.path = path
        self._identity = identity
        self._code = code
        self._schemas: dict[str, pyarrow.Schema] = {}
        self._common: pyarrow.Schema | None = None

    def finished(self, accept_changes: bool) -> set[str]:
        """The files of the runs that are done. Fails if the folder holds anything else."""
        import pyarrow.parquet

        self.path.mkdir(parents=True, exist_ok=True)
        for file in sorted(self.path.iterdir()):
            if file.match(".run-*.partial"):
                file.unlink()
            elif file.match("run-*.parquet"):
                try:
                    schema = pyarrow.parquet.read_schema(file)
                except pyarrow.ArrowInvalid:
                    raise SweepError(
                        f"{file} is damaged\nhelp: delete it, and its run is done again"
                    ) from None
                identity = (schema.metadata or {}).get(_IDENTITY_KEY, b"unknown")
                if identity != self._identity:
                    raise SweepError(
                        f"{self.path} holds the sweep {identity.decode()}, and this one is "
                        f"{self._identity.decode()}\nhelp: choose another folder, or delete it"
                    )
                if not accept_changes:
                    self._check_code(json.loads(schema.metadata.get(_CODE_KEY, b"{}")))
                self._common = self._widened(schema)
                self._schemas[file.name] = schema
            elif not file.name.startswith((".", "_")):
                raise SweepError(f"{file} is not from a sweep\nhelp: choose an empty folder")
        return set(self._schemas)

    def _check_code(self, old: dict[str, str]) -> None:
        if old != self._code:
            changed = [name for name, new in self._code.items() if old.get(name, new) != new]
            raise SweepError(
                f"{self.path} holds runs from before a change to the code, or the values, of "
                f"{', '.join(changed) or 'the model'}\nhelp: choose another folder, or delete it; "
                "if the change leaves their results alone, give `accept_changes=True`"
            )

    def add(self, run: _Run, results: pyarrow.Table) -> str | None:
        """Writes a run's rows, or says why they do not fit in."""
        import pyarrow

        labels = {**run.point, "replicate": run.replicate, "seed": run.seed}
        for position, (name, value) in enumerate(labels.items()):
            if name in results.column_names:
                return f"the model returned `{name}`, which the sweep adds itself"
            results = results.add_column(position, name, pyarrow.repeat(value, len(results)))
        try:
            common = self._widened(results.schema)
            self._write(run.file, _conformed(results, common), json.dumps(self._code).encode())
        except pyarrow.ArrowException as error:
            return f"its results do not fit in one dataset with the others: {error}"
        self._common = common
        return None

    def unify(self) -> None:
        """Gives all files one schema, as when one run returned 0 and a later one 0.5."""
        import pyarrow.parquet

        for file, schema in list(self._schemas.items()):
            if not schema.equals(self._common):
                table = pyarrow.parquet.ParquetFile(self.path / file).read()
                code = table.schema.metadata.get(_CODE_KEY, b"{}")
                self._write(file, _conformed(table, self._common), code)

    def _widened(self, schema: pyarrow.Schema) -> pyarrow.Schema:
        import pyarrow

        if self._common is None or schema.equals(self._common):
            return schema
        wider = pyarrow.unify_schemas([self._common, schema], promote_options="permissive")
        labels = wider.names.index("seed") + 1
        orders = {tuple(one.names[labels:]) for one in (self._common, schema)} - {()}
        names = wider.names
        if len(orders) > 1:
            # Runs end in any order, which must not decide that of the columns.
            names = names[:labels] + sorted(names[labels:])
        return pyarrow.schema([wider.field(name).with_nullable(True) for name in names])

    def _write(self, file: str, table: pyarrow.Table, code: bytes) -> None:
        import pyarrow.parquet

        partial = self.path / f".{file}.partial"
        with partial.open("wb") as stream:
            labelled = table.replace_schema_metadata(
                {_IDENTITY_KEY: self._identity, _CODE_KEY: code}
            )
            pyarrow.parquet.write_table(labelled, stream)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(self.path / file)
        self._schemas[file] = table.schema


def _conformed(table: pyarrow.Table, schema: pyarrow.Schema) -> pyarrow.Table:
    """The table with exactly that schema, and nulls in the columns that it lacks."""
    import pyarrow

    columns = [
        table[field.name] if field.name in table.column_names else pyarrow.nulls(len(table))
        for field in schema
    ]
    return pyarrow.table(columns, names=schema.names).cast(schema)
