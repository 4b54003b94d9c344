"""pyarrow, polars and DuckDB read what Sheaf writes, and Sheaf reads what they write."""

import json
import os
import re
import subprocess
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet as pq
import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
PORT, SHIP, TUG = (1 << 32 | index for index in range(3))
NAME = '=Zoë, "the"\nfirst'

Rows = list[dict[str, Any]]


@pytest.fixture(scope="module")
def command() -> Path:
    """The `sheaf` binary. The program that writes the samples is in `examples` beside it."""
    if "SHEAF_BIN" in os.environ:
        return Path(os.environ["SHEAF_BIN"])
    packages = ["-p", "sheaf-cli", "-p", "sheaf-arrow"]
    targets = ["--bin", "sheaf", "--example", "readers_sample", "--target-dir", "target"]
    subprocess.run(["cargo", "build", *packages, *targets], cwd=REPOSITORY, check=True)
    return REPOSITORY / "target/debug/sheaf"


@pytest.fixture(scope="module")
def folder(command: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with `fleet.sheaf`, its export in every format, and the recording `run`."""
    folder = tmp_path_factory.mktemp("readers")
    run(command.parent / "examples/readers_sample", folder)
    for kind in ["parquet", "arrow", "csv", "jsonl"]:
        run(command, "export", folder / "fleet.sheaf", "--output", folder, "--format", kind)
    return folder


def run(*arguments: str | Path) -> str:
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def duckdb_rows(query: str) -> Rows:
    result = duckdb.sql(query)
    return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def as_dict(entries: Any) -> dict[Any, Any]:
    """A map, of which each library has a form of its own."""
    if isinstance(entries, dict):
        return entries
    return dict(entry.values() if isinstance(entry, dict) else entry for entry in entries)


TYPED_READERS: dict[str, Callable[[Path], Rows]] = {
    "pyarrow-parquet": lambda folder: pq.read_table(folder / "entities.parquet").to_pylist(),
    "pyarrow-arrow": lambda folder: (
        pa.ipc.open_file(folder / "entities.arrow").read_all().to_pylist()
    ),
    "polars-parquet": lambda folder: pl.read_parquet(folder / "entities.parquet").to_dicts(),
    "polars-arrow": lambda folder: pl.read_ipc(folder / "entities.arrow").to_dicts(),
    "duckdb-parquet": lambda folder: duckdb_rows(f"FROM '{folder}/entities.parquet'"),
}

TEXT_READERS: dict[str, Callable[[Path], Rows]] = {
    "pyarrow-csv": lambda folder: pa.csv.read_csv(folder / "entities.csv").to_pylist(),
    "pyarrow-jsonl": lambda folder: pa.json.read_json(folder / "entities.jsonl").to_pylist(),
    "polars-csv": lambda folder: pl.read_csv(folder / "entities.csv").to_dicts(),
    "polars-jsonl": lambda folder: pl.read_ndjson(folder / "entities.jsonl").to_dicts(),
    "duckdb-csv": lambda folder: duckdb_rows(f"FROM '{folder}/entities.csv'"),
    "duckdb-jsonl": lambda folder: duckdb_rows(f"FROM '{folder}/entities.jsonl'"),
}


@pytest.mark.parametrize("reader", TYPED_READERS)
def test_every_kind_of_column_is_read_with_its_type(folder: Path, reader: str) -> None:
    rows = {row["entity"]: row for row in TYPED_READERS[reader](folder)}
    port, ship, tug = rows[PORT], rows[SHIP], rows[TUG]
    assert len(rows) == 3
    assert (port["key"], port["Moored"], port["Weather"]) == ("port", True, "Calm")
    assert all(value is None for name, value in port.items() if name.startswith("Log"))
    expected = {
        "key": None,
        "Moored": False,
        "Position.x": 1.25,
        "Position.y": 1e-7,
        "Log.name": NAME,
        "Log.letter": "ß",
        "Log.serial": str(2**100),
        "Log.odometer": 2**64 - 1,
        "Log.trim[0]": -1,
        "Log.armed": True,
        "Log.fuse": Decimal("1.5"),
        "Log.pilot": PORT,
        "Log.vote": {"Some": None},
        "Log.route": [{"x": 1.0, "y": 2.0}],
        "Log.charted": [{"key": {"0": 1, "1": 2}, "value": True}],
        "Log.extra": '{"depth":{"$u8":3}}',
        "Order": {"variant": "Sail", "Sail": {"knots": 3.5}, "Then": None},
        "ChildOf": PORT,
        "Escorts": [],
    }
    assert {name: ship[name] for name in expected} == expected
    assert as_dict(ship["Log.stores"]) == {"rum": 12}
    assert tug["Order"] == {"variant": "Then", "Sail": None, "Then": ["Idle"]}
    assert (tug["ChildOf.order"], tug["Escorts"]) == (1, [SHIP, PORT])
    assert tug["Escorts.value"] == [{"distance": 4.5}, {"distance": 9.0}]


@pytest.mark.parametrize("reader", TEXT_READERS)
def test_text_is_read_with_no_options(folder: Path, reader: str) -> None:
    rows = {row["entity"]: row for row in TEXT_READERS[reader](folder)}
    port, ship, tug = rows["0v1"], rows["1v1"], rows["2v1"]
    assert (port["Position.x"], port["Position.y"], port["Moored"]) == (0.5, -2.0, True)
    assert (ship["Position.y"], ship["Log.fuse"], ship["ChildOf"]) == (1e-7, 1.5, "0v1")
    assert tug["Position.x"] is None
    if reader.endswith("csv"):
        assert ship["Log.name"] == "'" + NAME
        assert json.loads(tug["Escorts"]) == ["1v1", "0v1"]
    else:
        assert ship["Log.name"] == NAME
        assert (ship["Order"]["variant"], ship["Order"]["Sail"]) == ("Sail", {"knots": 3.5})
        assert tug["Escorts"] == ["1v1", "0v1"]


def duckdb_copy(source: Path, target: Path) -> None:
    duckdb.sql(f"COPY (FROM '{source}') TO '{target}'")


def pyarrow_stream(source: Path, target: Path) -> None:
    table = pq.read_table(source)
    with pa.ipc.new_stream(target, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


# Each reads an export of the first format and writes the second, with its default compression.
REWRITERS: dict[str, Callable[[Path, Path], object]] = {
    "pyarrow-parquet-parquet": lambda old, new: pq.write_table(pq.read_table(old), new),
    "pyarrow-parquet-arrow": lambda old, new: pa.feather.write_feather(pq.read_table(old), new),
    "pyarrow-parquet-arrows": pyarrow_stream,
    "polars-parquet-parquet": lambda old, new: pl.read_parquet(old).write_parquet(new),
    "polars-parquet-arrow": lambda old, new: pl.read_parquet(old).write_ipc(new),
    "polars-csv-csv": lambda old, new: pl.read_csv(old, infer_schema=False).write_csv(new),
    "duckdb-parquet-parquet": duckdb_copy,
}


@pytest.mark.parametrize("rewriter", REWRITERS)
def test_what_they_write_is_imported_as_the_same_world(
    command: Path, folder: Path, rewriter: str
) -> None:
    _, old, new = rewriter.split("-")
    table, save = folder / f"{rewriter}.{new}", folder / f"{rewriter}.sheaf"
    REWRITERS[rewriter](folder / f"entities.{old}", table)
    run(command, "import", table, "--output", save)
    assert run(command, "dump", save) == run(command, "dump", folder / "fleet.sheaf")


RECORDING_READERS: dict[str, Callable[[Path], Rows]] = {
    "pyarrow": lambda table: pq.read_table(table).to_pylist(),
    "polars": lambda table: pl.read_parquet(table / "*.parquet").to_dicts(),
    "duckdb": lambda table: duckdb_rows(f"FROM '{table}/*.parquet'"),
}


@pytest.mark.parametrize("reader", RECORDING_READERS)
def test_a_recording_is_one_table_even_after_a_kill(folder: Path, reader: str) -> None:
    # This is what a process leaves that is killed while it writes.
    (folder / "run/birds/.sheaf-a1b2c3.partial").write_bytes(b"PAR1")
    birds = RECORDING_READERS[reader](folder / "run/birds")
    moments = [(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (1, 3), (1, 4)]
    assert [(row["timeline"], row["step"]) for row in birds] == sorted(moments * 3)
    assert {row["seed"] for row in birds} == {7}
    resources = RECORDING_READERS[reader](folder / "run/resources")
    assert [row["Score"] for row in resources] == [1, 2, 3, 4, 5, 3, 4]


def test_the_manuals_query_leaves_out_undone_steps(folder: Path) -> None:
    manual = (REPOSITORY / "docs/tables.md").read_text(encoding="utf-8")
    (query,) = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    rows = duckdb_rows(query.replace("'run/", f"'{folder}/run/"))
    flights = sorted((row["step"], row["Position.x"]) for row in rows)
    assert flights == sorted([(1, 1.0), (2, 2.0), (3, 12.0), (4, 22.0)] * 3)
