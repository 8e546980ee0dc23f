"""Runs the binary and reads what it writes."""

import csv
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

# The real captures that come with the vendor's results.
FINISHED_CAPTURES = (
    "310b-level1",
    "310b-unnamed-task",
    "910b-l2cache",
    "910b-level1",
    "910b-matmul",
    "910b-mix-aicpu",
    "910b-qwen",
)
PROJECT = Path(__file__).resolve().parents[3]
TIMEOUT_SECONDS = 120
MANIFEST = "npuprof.manifest"
FRAMEWORK_OUTPUT = "ASCEND_PROFILER_OUTPUT"


def binary():
    return Path(os.environ.get("NPUPROF_BINARY", PROJECT / "build/bin/npuprof")).resolve()


def npuprof(*arguments, status=0, prefix=(), **options):
    """Runs a command and checks its exit status. `status` may be a tuple of allowed ones."""
    result = subprocess.run(
        [*prefix, binary(), *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
        **options,
    )
    allowed = status if isinstance(status, tuple) else (status,)
    assert result.returncode in allowed, f"exit {result.returncode}: {result.stderr}"
    # A sanitizer's own exit status is 1, which some tests expect.
    assert not re.search("Sanitizer|runtime error:", result.stderr), result.stderr
    return result


def run_tool(name, *arguments, status=0):
    """Runs one of the project's tools, checks its exit status, and returns what it printed."""
    command = [sys.executable, PROJECT / "tools" / name, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def plain_name(path):
    return re.sub(r"_\d{14}", "", path.name)


def is_bookkeeping(path):
    return path.name == MANIFEST or path.name.startswith("info.json")


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"), parse_float=Decimal)


def nanoseconds(microseconds):
    return int(Decimal(microseconds) * 1000)


@dataclass
class Export:
    """A folder of results, ours or the vendor's."""

    folder: Path
    stdout: str = ""
    stderr: str = ""

    def files(self):
        """The results, without the manifest and the copies of metadata."""
        of_framework = self.folder / FRAMEWORK_OUTPUT
        folder = of_framework if of_framework.is_dir() else self.folder
        paths = [
            *folder.glob("*"),
            *folder.glob("mindstudio_profiler_output/*"),
            *folder.glob("analyze/*"),
        ]
        paths = sorted(path for path in paths if path.is_file() and not is_bookkeeping(path))
        by_name = {plain_name(path): path for path in paths}
        assert len(by_name) == len(paths), f"two files of one kind: {paths}"
        return by_name

    def contents(self):
        return {name: path.read_bytes() for name, path in self.files().items()}

    def rows(self, table):
        return read_csv(self.files()[f"{table}.csv"])

    def column(self, table, name):
        return [row[name] for row in self.rows(table)]

    def events(self, file="msprof.json"):
        return read_json(self.files()[file])

    def query(self, sql, file="msprof.db"):
        address = self.files()[file].resolve().as_uri() + "?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as database:
            return database.execute(sql).fetchall()

    def assert_well_formed(self):
        for name, path in self.files().items():
            if name.endswith(".csv"):
                rows = read_csv(path)
                assert rows and all(None not in (*row, *row.values()) for row in rows), name
            elif name.endswith(".json"):
                is_analysis = name in ("communication.json", "communication_matrix.json")
                assert isinstance(read_json(path), dict if is_analysis else list), name
            elif name.endswith(".db"):
                assert self.query("PRAGMA integrity_check", name) == [("ok",)]
            else:
                assert path.suffix in (".pftrace", ".log") or name == "analyse.done"


def export(path, output, *flags, status=0, **options):
    result = npuprof("export", path, "-o", output, *flags, status=status, **options)
    return Export(output, result.stdout, result.stderr)


def writable_copy(source, destination):
    shutil.copytree(source, destination, copy_function=shutil.copyfile)
    for path in (destination, *destination.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return destination


def snapshot(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
