#!/usr/bin/env python3
"""Write docs/tables.md from `npuprof tables --json` and tools/column_notes.txt."""

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[1]
INTRODUCTION = """# Tables and columns

`tools/reference.py` generates this page from the catalogue. Each heading is a key for `--only`.

Times count from 1970 by the host's clock. KB and MB are 2^10 and 2^20 bytes. In the database, the
unit *text* is a key of `STRING_IDS`. Every database also has `META_DATA`, `HOST_INFO`, `NPU_INFO`,
`RANK_DEVICE_MAP`, `SESSION_TIME_INFO` and the `ENUM_*` tables. Columns in *italics* are written
only for some captures.
"""


@dataclass(frozen=True)
class Note:
    tables: list[str]
    columns: list[str]
    is_optional: bool
    unit: str
    meaning: str


def read_notes(path: Path) -> list[Note]:
    notes = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            names, unit, meaning = (part.strip() for part in line.split("|"))
            tables, columns = names.split(": ")
            patterns = columns.removeprefix("+ ").split(", ")
            notes.append(Note(tables.split(", "), patterns, columns[0] == "+", unit, meaning))
    return notes


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def describe_table(table: dict[str, Any], all_notes: list[Note]) -> list[str]:
    notes = [note for note in all_notes if matches(table["name"], note.tables)]

    def explain(column: str) -> tuple[str, str]:
        for note in notes:
            if not note.is_optional and matches(column, note.columns):
                named_unit = re.search(r"\((.+)\)$", column)
                return note.unit or (named_unit[1] if named_unit else ""), note.meaning
        sys.exit(f"tools/column_notes.txt does not explain {column!r} of {table['name']}")

    lines = ["| Column | Unit | Meaning |", "|---|---|---|"]
    for (unit, meaning), columns in groupby(table["columns"], explain):
        lines.append(f"| {', '.join(f'`{name}`' for name in columns)} | {unit} | {meaning} |")
    for note in (note for note in notes if note.is_optional):
        names = ", ".join(f"*`{name}`*" for name in note.columns)
        lines.append(f"| {names} | {note.unit} | {note.meaning} |")
    return lines


def describe_catalogue(entries: list[dict[str, Any]], notes: list[Note]) -> str:
    lines = [INTRODUCTION]
    for entry in entries:
        formats = ", ".join(entry["formats"])
        lines += [f"## {entry['key']}", "", f"{entry['description']}. Formats: {formats}.", ""]
        for form, title in (("summary", "`{}.csv`:"), ("database_table", "Table `{}`:")):
            if table := entry[form]:
                lines += [title.format(table["name"]), "", *describe_table(table, notes), ""]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=PROJECT / "build/bin/npuprof")
    parser.add_argument("--page", type=Path, default=PROJECT / "docs/tables.md")
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    arguments = parser.parse_args()
    entries = json.loads(subprocess.check_output([arguments.binary, "tables", "--json"]))
    text = describe_catalogue(entries, read_notes(PROJECT / "tools/column_notes.txt"))
    if not arguments.check:
        arguments.page.write_text(text, encoding="utf-8")
    elif arguments.page.read_text(encoding="utf-8") != text:
        sys.exit(f"{arguments.page} is out of date; run tools/reference.py")
    return 0


if __name__ == "__main__":
    sys.exit(main())
