"""Compare npuprof with the msprof of this machine's CANN, and write a report that is safe to send.

With a capture, both tools export it, and their files are compared value by value. With a command,
that command is run twice, once under each collector; the two recordings are compared, and then the
two exports of msprof's. Captures are only read, and all work is done in a temporary folder.

The report has versions, exit statuses, counts, and the names of files, tables and columns. It has
no value from any table, and no name of an operator, a host, a user or a path.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from npuprof import __version__
from npuprof.command import PROGRAM
from npuprof.compare import Difference, compare_folders
from npuprof.stand_in.collecting import find_real_msprof

Facts = dict[str, Any]
EXPORTED = (0, 3)  # The statuses with which npuprof has written its files.
# What an earlier export has left. msprof would use it again, or take the capture for done.
EARLIER_RESULTS = shutil.ignore_patterns("sqlite", "*.complete")


class CrosscheckError(Exception):
    pass


def _say(text: str) -> None:
    print(f"crosscheck: {text}", file=sys.stderr, flush=True)


def _check(path: Path) -> list[Facts]:
    """What `npuprof check` says of each capture that it can read."""
    command: list[str | Path] = [PROGRAM, "check", path, "--captures-only", "--json"]
    printed = subprocess.run(command, capture_output=True, check=False).stdout
    captures = json.loads(printed)["captures"] if printed else []
    return [capture for capture in captures if capture["status"] != "unreadable"]


def _kernels(capture: Facts) -> int:
    return sum(device["kernels"] for device in capture["devices"])


def _describe(captures: list[Facts]) -> Facts:
    records: Counter[str] = Counter()
    for capture in captures:
        for source in capture["sources"]:
            # A program chooses the names of sources that we do not know, and others hold a pid.
            name = re.sub(r"^\d+", "PID", source["name"]) if source["holds"] else "unknown"
            records[name] += source["records"]
    return {
        "captures": len(captures),
        "chips": sorted({capture["chip"] for capture in captures}),
        "devices": sum(len(capture["devices"]) for capture in captures),
        "kernels": sum(map(_kernels, captures)),
        "faults": sum(len(capture["damage"]) for capture in captures),
        "records": dict(sorted(records.items())),
    }


def _versions(capture: Path) -> Facts:
    for path in sorted(capture.glob("*/info.json*")):
        try:
            info = json.loads(path.read_bytes())
            return {key: info.get(key) for key in ("cannVersion", "drvVersion", "platform_version")}
        except (OSError, ValueError, AttributeError):
            continue  # A receipt, or a damaged file, of which `check` has told.
    return {}


def _copy_raw_data(capture: Path, copy: Path) -> None:
    for folder in (*capture.glob("host"), *capture.glob("device_*")):
        shutil.copytree(
            folder, copy / folder.name, ignore=EARLIER_RESULTS, copy_function=shutil.copyfile
        )
    # msprof refuses files that others may write, and has to write beside them.
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)


def _run(command: Sequence[str | Path]) -> Facts:
    begin = time.monotonic()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
    return {"status": status, "seconds": round(time.monotonic() - begin, 2)}


def _summarise(differences: Sequence[str]) -> dict[str, int]:
    """Counts them by place. Their texts hold the user's values, so none is taken."""
    places = (each.place if isinstance(each, Difference) else "unreadable" for each in differences)
    return dict(sorted(Counter(places).items()))


def _column_names(results: Path) -> str:
    """The value of --names that fits the release which wrote these results."""
    for path in results.glob("op_summary*.csv"):
        with path.open("rb") as file:
            if b"Block Dim" in file.readline():
                return "cann8"
    return "current"


def compare_exporters(capture: Path, msprof: str, scratch: Path) -> Facts:
    copy, theirs, ours = scratch / "copy" / capture.name, scratch / "theirs", scratch / "ours"
    _copy_raw_data(capture, copy)
    _say("msprof exports a copy of the capture")
    facts: Facts = {"msprof": _run([msprof, "--export=on", f"--output={copy}"])}
    theirs.mkdir()
    for path in [*copy.glob("msprof*.db"), *copy.glob("mindstudio_profiler_output/*")]:
        path.rename(theirs / path.name)
    _say("npuprof exports the capture")
    facts["names"] = names = _column_names(theirs)
    facts["npuprof"] = _run(
        [PROGRAM, "export", capture, "--captures-only", "--names", names, "-o", ours]
    )
    _say("comparing their files")
    facts["differences"] = {
        name: _summarise(differences) for name, differences in compare_folders(theirs, ours)
    }
    return facts


def _record(collector: str, words: list[str], folder: Path, patience: float | None) -> Facts:
    _say(f"running the command under {collector}'s collector")
    command: list[str | Path] = [PROGRAM, "record", "-o", folder, "--no-export"]
    begin = time.monotonic()
    # A job that hangs is ended with all of its processes, so they get a group of their own.
    with subprocess.Popen(
        [*command, "--collector", collector, "--", *words], start_new_session=True
    ) as launcher:
        try:
            status: int | str = launcher.wait(patience)
        except subprocess.TimeoutExpired:
            status = "did not end"
        finally:
            if launcher.poll() is None:
                os.killpg(launcher.pid, signal.SIGKILL)
    seconds = round(time.monotonic() - begin, 2)
    return {"status": status, "seconds": seconds, **_describe(_check(folder))}


def compare_collectors(words: list[str], scratch: Path) -> Facts:
    theirs = _record("msprof", words, scratch / "msprof", None)
    ours = _record("npuprof", words, scratch / "npuprof", 60 + 5 * theirs["seconds"])
    return {"msprof": theirs, "npuprof": ours}


def _disagreements(report: Facts) -> list[str]:
    lines = []
    if collectors := report.get("collectors"):
        theirs, ours = collectors["msprof"], collectors["npuprof"]
        for key in ("status", "devices", "kernels"):
            if theirs[key] != ours[key]:
                lines.append(
                    f"{key}: {ours[key]} under npuprof's collector, {theirs[key]} under msprof"
                )
        lacking = sorted(theirs["records"].keys() - ours["records"].keys())
        lines += [f"{name}: only msprof has recorded it" for name in lacking]
    exporters = report.get("exporters")
    if exporters is None:
        return [*lines, "msprof has recorded nothing, so no exports were compared"]
    if not exporters["differences"]:
        lines.append("msprof has exported nothing, so no files were compared")
    if exporters["npuprof"]["status"] not in EXPORTED:
        lines.append("npuprof's export has failed")
    for name, places in exporters["differences"].items():
        if places:
            lines.append(f"{name}: {sum(places.values())} differences")
    return lines


def crosscheck(path: Path | None, words: list[str], scratch: Path) -> Facts:
    msprof = find_real_msprof()
    if msprof is None:
        raise CrosscheckError("CANN's msprof is not on PATH; run its set_env.sh first")
    report: Facts = {
        "npuprof": __version__,
        "machine": platform.machine(),
        "libc": " ".join(platform.libc_ver()),
    }
    if path is None:
        report["collectors"] = compare_collectors(words, scratch)
    captures = _check(path or scratch / "msprof")
    if path is not None and not captures:
        raise CrosscheckError(f"{path}: has no capture that can be read; see `npuprof check`")
    if captures:
        # Comparing is slow, and the ranks of a job are alike, so one capture stands for all.
        chosen = max(captures, key=_kernels)
        report["capture"] = {**_versions(Path(chosen["path"])), **_describe([chosen])}
        report["exporters"] = compare_exporters(Path(chosen["path"]), msprof, scratch)
    report["disagreements"] = _disagreements(report)
    return report


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "python3 -m npuprof.crosscheck",
        usage="%(prog)s [-o FILE] (CAPTURE | -- COMMAND...)",
        description=__doc__,
        epilog="Exit status: 0 they agree; 1 they differ; 2 nothing could be compared.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("path", nargs="?", type=Path, metavar="CAPTURE", help="a PROF folder, or one above it")
    add("-o", "--output", type=Path, default=Path("npuprof-crosscheck.json"), metavar="FILE")
    split = words.index("--") if "--" in words else len(words)
    arguments, command = parser.parse_args(words[:split]), words[split + 1 :]
    if (arguments.path is None) == (not command):
        parser.error("give either a capture, or a command after --")
    output = arguments.output
    try:
        # Before the long work.
        if output.is_dir() or not os.access(output.absolute().parent, os.W_OK):
            raise CrosscheckError(f"{output}: cannot be written; choose another file with -o")
        with tempfile.TemporaryDirectory(prefix="npuprof-crosscheck-") as scratch:
            report = crosscheck(arguments.path, command, Path(scratch))
        partial = output.with_name(f".{output.name}.partial")
        partial.write_text(json.dumps(report, indent=2) + "\n")
        partial.replace(output)
    except (CrosscheckError, OSError) as error:
        _say(f"error: {error}")
        return 2
    files = report.get("exporters", {}).get("differences", {})
    matched = sum(not places for places in files.values())
    print(*report["disagreements"], f"{matched} of {len(files)} files match", sep="\n")
    print(f"The report is in {output}. It holds no names or values from your job.")
    return 1 if report["disagreements"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
