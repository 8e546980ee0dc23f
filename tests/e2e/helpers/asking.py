"""Asks the commands that answer, and writes small exports for them."""

import csv
import json

from helpers.harness import npuprof

START_US = 1_700_000_000_000_000
KERNEL_HEADINGS = ("Step Id", "Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)")


def ask(command, *arguments, status=0):
    return json.loads(npuprof(command, *arguments, "--json", status=status).stdout)


def report(path, *flags, **options):
    """Of the first rank."""
    return ask("report", path, *flags, **options)["ranks"][0]


def split_of(answer):
    return [answer[key] for key in ("computing_us", "exposed_communication_us", "idle_us")]


def results_of(shared, export, rank=0):
    return sorted((shared.root / "exports" / export).iterdir())[rank] / "ASCEND_PROFILER_OUTPUT"


def write_kernels(folder, rows, rank=0, more_headings=()):
    """A text export. A row has the step, the name, the start and duration in us, and any more."""
    results = folder / f"worker{rank}_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
    results.mkdir(parents=True)
    (results.parent / f"profiler_info_{rank}.json").write_text("{}")
    with (results / "kernel_details.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(KERNEL_HEADINGS + tuple(more_headings))
        for step, name, start, duration, *more in rows:
            core = "COMMUNICATION" if name.startswith("hcom_") else "AI_CORE"
            writer.writerow([step, name, name, core, f"{START_US + start}\t", duration, *more])
    return folder


def in_a_row(steps):
    """Rows for lists of names and durations, one list for each step, without gaps."""
    rows, now = [], 0
    for step, kernels in enumerate(steps, 1):
        for name, duration in kernels:
            rows.append((step, name, now, duration))
            now += duration
    return rows
