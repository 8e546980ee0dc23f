"""What both of msprof's command lines do."""

from __future__ import annotations

import argparse
import shutil
import sys
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from .engine import StandInError, check, npuprof
from .reports import chosen_layers

RULES = ("communication", "communication_matrix")
# torch_npu's analyser looks for an export's files every 0.1 s from a thread. If msprof ends before
# that thread has reported them, the analyser gives up and writes nothing. The real msprof is slow
# enough for it. This wait leaves the thread half a second to be scheduled on a busy machine.
TORCH_NPU_WAIT_SECONDS = 0.6
QUERY_HEADER = (
    *("Device ID", "Dir Name", "Collection Time", "Model ID", "Iteration Number"),
    *("Top Time Iteration", "Rank ID"),
)


def add_iteration_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model-id", type=int, help="with --iteration-id; a query lists both")
    parser.add_argument("--iteration-id", type=int, help="the first iteration to export")
    parser.add_argument("--iteration-count", type=int, help="how many (1)")


def iteration_options(arguments: argparse.Namespace) -> list[str]:
    names = ("model_id", "iteration_id", "iteration_count")
    given = [name for name in names if getattr(arguments, name) is not None]
    return [f"--{name.replace('_', '-')}={getattr(arguments, name)}" for name in given]


def _export(folder: Path, *options: str) -> str:
    """Callers of msprof cannot give --force or -o, so nothing that is there is ever removed."""
    return npuprof("export", folder, "--keep-earlier", *options)


def export(
    folder: Path, formats: list[str], options: list[str], reports: Path | None
) -> list[Path]:
    if any(option.startswith("--iteration-id") for option in options) and formats != ["db"]:
        formats = [form for form in formats if form != "db"]  # The whole one stays.
    printed = ""
    if reports and "json" in formats:
        formats = [form for form in formats if form != "json"]
        if layers := ",".join(chosen_layers(reports)):
            printed = _export(folder, "--format=json", f"--only={layers}", *options)
    if formats:
        printed += _export(folder, f"--format={','.join(formats)}", *options)
    print(printed, end="")
    return [Path(line) for line in printed.splitlines()]


def export_all(folder: Path, options: list[str], reports: Path | None) -> None:
    """torch_npu waits for finish.txt, so that is written even after a failure."""
    captures = [folder] if (folder / "host").is_dir() else sorted(folder.glob("PROF_*/"))
    files: list[Path] = []
    for capture in captures:
        (capture / "finish.txt").unlink(missing_ok=True)
    try:
        files = export(folder, ["json", "csv", "db"], options, reports)
    finally:
        for capture in captures:
            names = [file.name for file in files if capture.absolute() in file.parents]
            partial = capture / ".npuprof-partial-finish.txt"
            partial.write_text("\n".join([*names, "done", ""]))
            partial.replace(capture / "finish.txt")


def wait_for_torch_npu(folder: Path) -> None:
    """torch_npu names the capture inside its own folder. Other callers need no wait."""
    parent = folder.absolute().parent
    is_frameworks = parent.name.endswith("_ascend_pt") or any(parent.glob("profiler_info*.json"))
    if is_frameworks and not parent.name.endswith("_ascend_ms"):
        time.sleep(TORCH_NPU_WAIT_SECONDS)


def analyze(folder: Path, rule: str, as_database: bool) -> None:
    rules = [word.strip().lower() for word in rule.split(",")]
    if not set(rules) <= set(RULES):
        raise StandInError(f"--rule: {rule!r} is not {' or '.join(RULES)}, or both", 2)
    form = "analysis-db" if as_database else "analysis,analysis-db"
    print(_export(folder, f"--format={form}", f"--only={','.join(rules)}"), end="")


def _query_rows(capture: dict[str, Any]) -> list[tuple[object, ...]]:
    start = datetime.fromtimestamp(capture["start_ns"] / 1e9).isoformat(" ", "microseconds")
    rank = "N/A" if capture["rank"] is None else capture["rank"]
    nothing = [("N/A", "N/A", "N/A")]
    rows: list[tuple[object, ...]] = []
    for device in capture["devices"]:
        models = [
            (model["id"], model["last_iteration"], ",".join(map(str, model["slowest_iterations"])))
            for model in device["models"]
            if model["iterations"]
        ]
        name = f"device_{device['id']}"
        rows += [(device["id"], name, start, *model, rank) for model in models or nothing]
    return [*rows, ("", "host", start, *nothing[0], rank)]


def query(folder: Path) -> None:
    """Also stands for a parse: exports read raw data, so there is nothing to store."""
    for capture in check(folder):
        for fault in capture["damage"]:
            text = f"{capture['path']}/{fault['path']}: {fault['cause']}; {fault['effect']}"
            print(f"msprof: warning: {text!r}", file=sys.stderr)
        job = Path(capture["path"]).name
        rows = [("Job Info", *QUERY_HEADER), *((job, *row) for row in _query_rows(capture))]
        widths = [max(len(str(row[at])) for row in rows) for at in range(len(rows[0]))]
        for row in rows:
            print("\t".join(str(cell).ljust(widths[at]) for at, cell in enumerate(row)))


def clear(folder: Path) -> None:
    """Removes the intermediate databases of an earlier parse by the vendor's tool.

    Where the raw data is gone they cannot be made again, so there they stay.
    """
    for prefix in ("", "PROF_*/"):
        for part in ("host", "device_*"):
            for path in folder.glob(f"{prefix}{part}/sqlite"):
                has_raw_data = any(path.parent.glob("data/*.slice_*[0-9]"))
                if has_raw_data and path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
