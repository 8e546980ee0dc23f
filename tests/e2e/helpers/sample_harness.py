"""Reads exports of captures from sample_builder."""

import re

from helpers.capture_builder import MS

# A multiple of 256 ns and of a microsecond, so that the vendor's rounding changes no interval.
STEP = 32 * MS
ALL_FORMATS = ("--format", "csv,json,db,perfetto")


def cells(ours, table):
    """Rows without their device, and with numbers as numbers."""

    def parsed(cell):
        return float(cell) if re.fullmatch(r"[\d.]+", cell) else cell

    return [[parsed(cell) for cell in list(row.values())[1:]] for row in ours.rows(table)]


def counters(ours, name):
    events = [e for e in ours.events() if e["ph"] == "C" and e["name"] == name]
    return [{key: float(value) for key, value in e["args"].items()} for e in events]
