"""One table, in Arrow's layout."""

from __future__ import annotations

import ctypes
import functools
import importlib
import os
from ctypes import c_char_p, c_int64, c_ssize_t, py_object
from typing import Any, NamedTuple

from npuprof.command import PROGRAM
from npuprof.table_server import Reply

# Arrow's names for two types. The values of the others are 64-bit integers.
_TEXT, _REAL = "U", "g"


@functools.cache
def _library() -> ctypes.PyDLL:
    """See src/app/python/arrow_library.cpp."""
    library = ctypes.PyDLL(str(PROGRAM.parents[1] / "lib" / "libnpuprof_arrow.so"))
    signatures: dict[str, list[Any]] = {
        "npuprof_new_table": [c_int64],
        "npuprof_add_column": [py_object, c_char_p, c_char_p, c_int64, *[c_ssize_t] * 3],
        "npuprof_new_stream": [py_object],
    }
    for name, arguments in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = py_object, arguments
    return library


class _Column(NamedTuple):
    """The fields after `memory` are those that the table server sends."""

    memory: memoryview
    name: str
    format: str
    nulls: int
    value_bytes: int
    validity_bytes: int
    text_bytes: int

    def to_list(self, rows: int) -> list[Any]:
        text_start = self.value_bytes + self.validity_bytes
        numbers = self.memory[: self.value_bytes]
        values: list[Any] = list(numbers.cast("d") if self.format == _REAL else numbers.cast("q"))
        if self.format == _TEXT:
            text = bytes(self.memory[text_start:])
            values = [text[values[row] : values[row + 1]].decode() for row in range(rows)]
        if self.nulls == 0:
            return values[:rows]
        validity = self.memory[self.value_bytes : text_start]
        return [values[row] if validity[row // 8] >> row % 8 & 1 else None for row in range(rows)]


def _receive_column(table: object, reply: Reply, fields: dict[str, Any]) -> _Column:
    sizes = (fields[key] for key in ("nulls", "value_bytes", "validity_bytes", "text_bytes"))
    name, kind = fields["name"].encode(), fields["format"].encode()
    column = _Column(_library().npuprof_add_column(table, name, kind, *sizes), **fields)
    reply.read_into(column.memory)
    return column


class Table:
    """Its columns are computed once. Arrow, polars, DuckDB and pandas then share their memory.

    Lengths of time are microseconds, moments are timestamps in nanoseconds, and N/A is null.
    """

    def __init__(self, name: str, reply: Reply) -> None:
        self.name = name
        self._rows: int = reply.fields["rows"]
        self._native = _library().npuprof_new_table(self._rows)  # It owns the columns' memory.
        self._columns = [
            _receive_column(self._native, reply, fields) for fields in reply.fields["columns"]
        ]
        self.columns = tuple(column.name for column in self._columns)

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        return f"<npuprof.Table {self.name}: {len(self)} rows, {len(self.columns)} columns>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _library().npuprof_new_stream(self._native)

    def column(self, name: str) -> list[Any]:
        """A copy as plain Python values, which needs no other package."""
        if name not in self.columns:
            raise KeyError(f"{self.name} has no column {name!r}; it has {', '.join(self.columns)}")
        return self._columns[self.columns.index(name)].to_list(self._rows)

    def to_arrow(self) -> Any:
        return importlib.import_module("pyarrow").table(self)

    def to_pandas(self) -> Any:
        """pandas copies only the numeric columns that have nulls, in order to put NaN there."""
        return self.to_arrow().to_pandas(split_blocks=True)

    def to_parquet(self, path: str | os.PathLike[str]) -> None:
        importlib.import_module("pyarrow.parquet").write_table(self.to_arrow(), path)

    def to_polars(self) -> Any:
        return importlib.import_module("polars").DataFrame(self)
