"""Captures, read into memory. No file is written."""

from __future__ import annotations

import operator
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npuprof.errors import DamageWarning
from npuprof.table import Table
from npuprof.table_server import TableServer


@dataclass(frozen=True)
class Finding:
    """Damage, or if `is_loss` is false, something worth knowing."""

    is_loss: bool
    path: str
    cause: str
    effect: str

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}; {self.effect}"


@dataclass(frozen=True)
class MarkedRange:
    """A range that the program marked. `device_us` is the sum of its kernels' durations."""

    name: str
    domain: str | None
    thread: int
    start_ns: int
    host_us: float
    kernels: int | None
    device_us: float | None


def _to_path(octets: list[int]) -> Path:
    return Path(os.fsdecode(bytes(octets)))


class Recording:
    """One capture or framework folder. `recording[name]` gives one of its `tables`."""

    def __init__(self, server: TableServer, opened: dict[str, Any]) -> None:
        self.path = _to_path(opened["path"])
        self.tables: tuple[str, ...] = tuple(opened["tables"])
        self.findings = tuple(Finding(**fields) for fields in opened["findings"])
        self._server = server
        self._made: dict[str, Table] = {}

    def __repr__(self) -> str:
        return f"<npuprof.Recording {self.path}>"

    def __contains__(self, name: str) -> bool:
        return name in self.tables

    def __getitem__(self, name: str) -> Table:
        if name not in self.tables:
            raise KeyError(f"{self.path} has no table {name!r}; it has {', '.join(self.tables)}")
        if name not in self._made:
            with self._server.ask("table", self.tables.index(name)) as reply:
                self._made[name] = Table(name, reply)
        return self._made[name]

    @property
    def kernels(self) -> Table:
        """kernel_details for a framework's folder, and op_summary for a capture alone."""
        return self["kernel_details" if "kernel_details" in self else "op_summary"]

    def ranges(self) -> list[MarkedRange]:
        """The table range_time, in order of start."""
        if "range_time" not in self:
            return []
        table = self["range_time"]
        return list(map(MarkedRange, *map(table.column, table.columns)))


def find(path: str | os.PathLike[str]) -> list[Path]:
    """The captures and framework folders at or under `path`. Raises Error if there is none."""
    return list(map(_to_path, TableServer(path).ask_first("find")["paths"]))


def open(path: str | os.PathLike[str], steps: int | tuple[int, int] | None = None) -> Recording:
    """Reads the one capture at or under `path`, which may be a tar or zip file.

    `steps` is one step, or the first and the last.
    """
    span = (steps, steps) if isinstance(steps, int) else steps
    if span is not None and not 0 <= span[0] <= span[1] < 2**32:
        raise ValueError(f"steps: {steps!r} is not a step, or a pair of a first and a last step")
    first, last = ("", "") if span is None else map(operator.index, span)
    server = TableServer(path)
    opened = server.ask_first("open", first, last)
    for loss in opened["archive_losses"]:
        warnings.warn(loss, DamageWarning, stacklevel=2)
    recording = Recording(server, opened)
    for finding in recording.findings:
        if finding.is_loss:
            warnings.warn(f"{recording.path}/{finding}", DamageWarning, stacklevel=2)
    return recording
