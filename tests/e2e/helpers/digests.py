"""Digests of an export's content, which ignore how ids are numbered and numbers are padded."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

from helpers.harness import read_csv, read_json, snapshot

RECORD_PATH = Path(__file__).with_name("vendor_record.json")
NO_STRING = 2**32 - 1
NUMBER = re.compile(r"-?\d+(\.\d+)?")
# Database columns that hold a key of STRING_IDS, where they hold an integer.
STRING_COLUMN = re.compile(
    r"name|taskType|groupName|algType|message|component|domainId|operatorName|op(Type|Name|State)|hf32Eligible|attrInfo|(grid|block)Dim"
    r"|(in|out)put(Formats|DataTypes|Shapes)|inputDtypes|stack|mode|eventName|metric|coreType"
)


def raw_digest(folder):
    digest = hashlib.sha256()
    for name, data in sorted(snapshot(folder).items()):
        digest.update(f"{name}\0{len(data)}\0".encode() + data)
    return digest.hexdigest()


def canonical(value):
    if isinstance(value, dict):
        return {key: canonical(child) for key, child in value.items()}
    if isinstance(value, list):
        return [canonical(child) for child in value]
    if isinstance(value, float):  # Compilers may differ in the last bits.
        return f"{value:.10g}"
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return value


def digest_rows(rows, ordered):
    lines = [json.dumps(row, sort_keys=not ordered) for row in rows]
    text = "\n".join(lines if ordered else sorted(lines))
    return f"{len(lines)} rows, {hashlib.sha256(text.encode()).hexdigest()[:16]}"


def summary_rows(path):
    return [
        {key: Decimal(cell) if NUMBER.fullmatch(cell or "") else cell for key, cell in row.items()}
        for row in read_csv(path)
    ]


def timeline_rows(events):
    """Events, with the start of the call or flow in place of each id."""
    calls = {e["args"]["connection_id"]: e["ts"] for e in events if "level" in e.get("args", ())}
    flows = {(e["cat"], e["id"]): e["ts"] for e in events if e["ph"] == "s"}
    for event in events:
        row = dict(event)
        row |= {f"args/{key}": value for key, value in row.pop("args", {}).items()}
        if "args/connection_id" in row:
            row["args/connection_id"] = calls.get(row["args/connection_id"])
        if row["ph"] in "sf":
            row["name"] = row["name"].removesuffix(str(row["id"]))
            row["id"] = flows.get((row["cat"], row["id"]))
        yield row


def table_names(export, file="msprof.db"):
    names = export.query("SELECT name FROM sqlite_master WHERE type = 'table'", file)
    return sorted(name for (name,) in names)


def is_string(table, column):
    return STRING_COLUMN.fullmatch(column) or (
        column == "type" and table.startswith(("NPU_", "HBM"))
    )


def framework_meanings(tables, strings, calls):
    """What a framework's calls refer to. Takes out the tables that only spell that out."""
    links, stacks = defaultdict(list), defaultdict(list)
    for link in tables.pop("CONNECTION_IDS", []):
        links[link["id"]].append(calls.get(link["connectionId"], -1))
    for frame in tables.pop("PYTORCH_CALLCHAINS", []):
        stacks[frame["id"]].append([frame["stackDepth"], strings.get(frame["stack"])])
    return {
        column: {key: sorted(items) for key, items in lists.items()}
        for column, lists in (("connectionId", links), ("callchainId", stacks))
    }


def database_tables(export, file="msprof.db"):
    """Each table's rows, with what each id stands for in its place."""
    tables = {}
    for table in table_names(export, file):
        columns = [name for _, name, *_ in export.query(f"PRAGMA table_info({table})", file)]
        rows = export.query(f"SELECT * FROM {table}", file)
        tables[table] = [dict(zip(columns, row, strict=True)) for row in rows]
    strings = {row["id"]: row["value"] for row in tables.pop("STRING_IDS", [])}
    tasks, uses = {}, Counter()
    for task in sorted(tables.get("TASK", []), key=lambda task: task["startNs"]):
        ids = "{deviceId}/{streamId}/{taskId}/{contextId}".format(**task)
        uses[ids] += 1
        tasks[task["globalTaskId"]] = f"{ids} use {uses[ids]}"
    calls = {call["connectionId"]: call["startNs"] for call in tables.get("CANN_API", [])}
    collectives = {op["opId"]: op["startNs"] for op in tables.get("COMMUNICATION_OP", [])}
    of_framework = framework_meanings(tables, strings, calls)
    for table, rows in tables.items():
        meanings = {"globalTaskId": tasks, "connectionId": calls, "opId": collectives}
        if table == "OVERLAP_ANALYSIS":
            meanings["id"] = {}
        if table == "PYTORCH_API":
            meanings |= of_framework
        for row in rows:
            for column, value in row.items():
                if column in meanings:
                    row[column] = meanings[column].get(value)
                elif isinstance(value, int) and is_string(table, column):
                    row[column] = "" if value == NO_STRING else strings[value]
    return tables


def compared_rows(export, vendor_is_wrong):
    """For each file, and each table as "msprof.db/TABLE": its rows, and whether order matters."""
    tables = {}

    def keep(rows, skipped, *, ordered):
        kept = ({key: value for key, value in row.items() if key not in skipped} for row in rows)
        return [canonical(row) for row in kept], ordered

    for name, path in export.files().items():
        if name in vendor_is_wrong or path.suffix not in (".csv", ".json", ".db"):
            continue
        skipped = {key.removeprefix(f"{name}:") for key in vendor_is_wrong}
        if name.endswith(".db"):
            for table, rows in database_tables(export, name).items():
                own = {key.removeprefix(f"{name}/{table}:") for key in vendor_is_wrong}
                tables[f"{name}/{table}"] = keep(rows, skipped | own, ordered=False)
        elif name.startswith("communication") and name.endswith(".json"):
            rows = [{key: value} for key, value in read_json(path).items()]
            tables[name] = keep(rows, skipped, ordered=False)
        elif name in ("msprof.json", "msprof_tx.json", "trace_view.json"):
            tables[name] = keep(timeline_rows(read_json(path)), skipped, ordered=False)
        else:
            rows = summary_rows(path) if name.endswith(".csv") else read_json(path)
            rows = [rows] if isinstance(rows, dict) else rows
            tables[name] = keep(rows, skipped, ordered=True)
    return tables


def digest_export(export, vendor_is_wrong):
    """A row count and digest for each file and table."""
    tables = compared_rows(export, vendor_is_wrong)
    return {name: digest_rows(*table) for name, table in tables.items()}


def confirmed_digests(ours, vendors, vendor_is_wrong):
    """Our digests of the files and tables that the vendor writes too."""
    names = set(vendors.files())
    for file in [name for name in names if name.endswith(".db")]:
        names |= {f"{file}/{table}" for table in table_names(vendors, file)}
    confirmed = {k: v for k, v in digest_export(ours, vendor_is_wrong).items() if k in names}
    # These are constants, the same in every export, and the real captures confirm them.
    return {name: digest for name, digest in confirmed.items() if "/ENUM_" not in name}
