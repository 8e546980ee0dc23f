"""The results as Markdown."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from measure import Cost
from workloads import Workload

MIB = 1 << 20
MEMORY_ALLOWANCE = 100 * MIB  # On top of the raw size.


@dataclass(frozen=True)
class Result:
    workload: Workload
    ours: Cost
    plain_write: Cost
    theirs: Cost | None


def mib(size: int) -> str:
    return f"{size / MIB:,.{1 if size < 10 * MIB else 0}f} MiB"


def seconds(cost: Cost) -> str:
    decimals = 1 + sum(cost.seconds < bound for bound in (10, 1, 0.02))
    return f"{cost.seconds:.{decimals}f} s"


def cells(result: Result) -> dict[str, str]:
    ours, theirs = result.ours, result.theirs
    bound = result.workload.raw_bytes + MEMORY_ALLOWANCE
    row = {
        "Workload": result.workload.name,
        "Raw": mib(result.workload.raw_bytes),
        "Written": mib(ours.written_bytes),
        "npuprof": seconds(ours),
        "Plain write": seconds(result.plain_write),
        "npuprof / write": f"{ours.seconds / result.plain_write.seconds:.1f}",
        "Peak memory": mib(ours.peak_bytes),
        "Memory bound": mib(bound) + (" **exceeded**" if ours.peak_bytes > bound else ""),
    }
    if not ours.written_bytes:
        row["Plain write"] = row["npuprof / write"] = ""
    if theirs:
        row["Vendor"] = seconds(theirs)
        row["Vendor / npuprof"] = f"{theirs.seconds / ours.seconds:.1f}"
        row["Vendor's peak"] = mib(theirs.peak_bytes)
        row["Vendor wrote"] = mib(theirs.written_bytes)
    return row


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"


def markdown(results: list[Result]) -> str:
    rows = [cells(result) for result in results]
    header = list(dict.fromkeys(key for row in rows for key in row))
    table = [
        header,
        ["---"] + ["---:"] * (len(header) - 1),
        *([row.get(key, "") for key in header] for row in rows),
    ]
    lines = [f"| {' | '.join(line)} |" for line in table]
    lines += ["", f"Measured on {machine()}."]
    times = {result.workload.name: result.ours.seconds for result in results}
    if {"model", "million"} <= times.keys():
        growth = times["million"] / times["model"]
        lines.append(f"From model to million, ten times the data takes {growth:.1f} times as long.")
    return "\n".join(lines)
