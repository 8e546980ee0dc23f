"""Lays rows of JSON out as Arrow's columns, in the form in which the table server sends them."""

from __future__ import annotations

import io
import json
from array import array
from itertools import accumulate
from typing import Any

from npuprof.table import Table
from npuprof.table_server import Reply

Row = dict[str, Any]


def _encode(name: str, values: list[Any]) -> tuple[str, bytes, bytes]:
    """Returns the column's format, its numbers and its text."""
    present = [value for value in values if value is not None]
    if present and all(isinstance(value, int) for value in present):
        kind = "tsn:" if name.endswith("_ns") and min(present) > 10**15 else "l"
        return kind, array("q", [value or 0 for value in values]).tobytes(), b""
    if present and all(isinstance(value, (int, float)) for value in present):
        return "g", array("d", [value or 0 for value in values]).tobytes(), b""
    texts = [
        b"" if value is None else (value if isinstance(value, str) else json.dumps(value)).encode()
        for value in values
    ]
    return "U", array("q", accumulate(map(len, texts), initial=0)).tobytes(), b"".join(texts)


def table_from_rows(name: str, rows: list[Row]) -> Table:
    """A value that is a list becomes its JSON text."""
    columns, parts = [], []
    for key in dict.fromkeys(key for row in rows for key in row):
        values = [row.get(key) for row in rows]
        kind, numbers, text = _encode(key, values)
        validity = bytearray((len(rows) + 7) // 8)
        for row, value in enumerate(values):
            validity[row // 8] |= (value is not None) << row % 8
        sizes = {
            "value_bytes": len(numbers),
            "validity_bytes": len(validity),
            "text_bytes": len(text),
        }
        columns.append({"name": key, "format": kind, "nulls": values.count(None), **sizes})
        parts += [numbers, bytes(validity), text]
    line = json.dumps({"rows": len(rows), "columns": columns}).encode() + b"\n"
    return Table(name, Reply(io.BytesIO(b"".join([line, *parts]))))
