#!/usr/bin/env python3
"""Export each generated scenario with the vendor's tool and with npuprof, and compare the results.

With --record, what the vendor confirmed goes into vendor_record.json, against which the
tests check npuprof without the vendor. Scenarios are defined in scenarios.py.
Both files are in tests/e2e/helpers.
"""

import argparse
import fnmatch
import importlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
# The test helpers have no type annotations.
digests: Any = importlib.import_module("helpers.digests")
harness: Any = importlib.import_module("helpers.harness")
scenarios: Any = importlib.import_module("helpers.scenarios")

COMPARE = Path(__file__).resolve().with_name("compare")
ANALYSES = "communication,communication_matrix"
ANALYSIS_DATABASE = "communication_analyzer.db/CommAnalyzerBandwidth"
ANALYSIS_FILES = ("communication.json", "communication_matrix.json")


@dataclass
class Outcome:
    fault: str = ""
    record: dict[str, object] = field(default_factory=dict)


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )


def export_with_vendor(msprof: Path, scenario: Any, raw: Path, work: Path) -> Path:
    """The vendor writes into the capture and reuses what it finds there, so it gets a copy."""
    copy = shutil.copytree(raw, work / "vendor-copy")
    capture = next(copy.rglob("host")).parent
    summary_flags = (*scenario.flags, *scenario.vendor_summary_flags)
    analyses = "communication.json" in scenario.must_write
    if msprof.suffix == ".py":
        script = (sys.executable, msprof, "export")
        log = run(*script, "timeline", "-dir", capture, *scenario.flags).stdout
        log += run(*script, "summary", "-dir", capture, *summary_flags).stdout
        if not any(capture.glob("*.db")) and not scenario.chooses_iterations:
            log += run(*script, "db", "-dir", capture).stdout
        if analyses:
            log += run(*script[:2], "analyze", "-dir", capture, "-r", ANALYSES).stdout
    else:
        program = (msprof, "--export=on", f"--output={capture}")
        spelled = ["--summary-format" if flag == "--format" else flag for flag in summary_flags]
        log = run(*program, *spelled).stdout
        if not any(capture.glob("*.db")):
            log += run(*program, "--type=db").stdout
        if analyses:
            log += run(msprof, "--analyze=on", f"--output={capture}", f"--rule={ANALYSES}").stdout
    for path in capture.glob("mindstudio_profiler_log/*"):
        log += path.read_text(errors="replace")
    (work / "vendor.log").write_text(log)
    results = work / "vendor"
    results.mkdir()
    patterns: tuple[str, ...] = ("mindstudio_profiler_output/*", "*.db", "analyze/*.json")
    if ANALYSIS_DATABASE in scenario.must_write:
        patterns += ("analyze/*.db",)
    for path in [path for pattern in patterns for path in capture.glob(pattern)]:
        if path.suffix in (".csv", ".json", ".db"):
            path.rename(results / path.name)
    return results


def check(name: str, msprof: Path, work: Path) -> Outcome:
    scenario = scenarios.SCENARIOS[name]
    shutil.rmtree(work, ignore_errors=True)
    raw = work / "raw"
    raw.mkdir(parents=True)
    scenario.write(raw / scenarios.CAPTURE_NAME)
    vendors = harness.Export(export_with_vendor(msprof, scenario, raw, work))
    try:
        ours = harness.export(raw, work / "ours", *scenario.flags, *scenario.our_flags)
    except AssertionError as error:
        return Outcome(f"npuprof failed: {error}")
    if scenario.compares_only:
        for side in (vendors, ours):
            for path in list(side.folder.iterdir()):
                if harness.plain_name(path) not in scenario.compares_only:
                    path.unlink()
    if scenario.chooses_iterations:
        # The vendor has no database or analysis of chosen iterations.
        for file in ours.files().keys() & {"msprof.db", *ANALYSIS_FILES}:
            ours.files()[file].unlink()
    log = (work / "vendor.log").read_text()
    if not vendors.files().keys() - scenario.vendor_is_wrong.keys():
        return Outcome("the vendor exported nothing:\n" + log)
    errors = [
        line
        for line in log.splitlines()
        if "[ERROR]" in line and not any(text in line for text in scenario.vendor_errors)
    ]
    # Its export of a model's iterations logs a faulty query of its own, and goes on.
    if errors and scenario.must_write and not scenario.chooses_iterations:
        return Outcome("\n".join(["the vendor reported errors:", *errors[:10]]))
    return confirm(scenario, raw, vendors, ours)


def blank_columns(export: Any, wrong: dict[str, str]) -> None:
    """`compare` can skip a column only in all tables at once, so those of one table become -1."""
    for key in wrong:
        if found := re.fullmatch(r"(.+\.db)/(\w+):(\w+)", key):
            with closing(sqlite3.connect(export.files()[found[1]])) as database, database:
                database.execute(f"UPDATE {found[2]} SET {found[3]} = -1")


def confirm(scenario: Any, raw: Path, vendors: Any, ours: Any) -> Outcome:
    wrong: dict[str, str] = scenario.vendor_is_wrong
    files = [file for file in vendors.files() if file not in wrong]
    skips = [f"--skip={column}" for column in wrong if ":" in column]
    for side in (vendors, ours):
        blank_columns(side, wrong)
    comparison = run(sys.executable, COMPARE, vendors.folder, ours.folder, *files, *skips)
    if comparison.returncode != 0:
        return Outcome(comparison.stdout)
    # `compare` allows extra files, but one that the vendor lacks would go unchecked.
    if extra := sorted(ours.files().keys() - vendors.files().keys() - wrong.keys()):
        return Outcome(f"the vendor wrote no {', '.join(extra)}")
    confirmed = digests.confirmed_digests(ours, vendors, wrong)
    if empty := [key for key in scenario.must_write if confirmed.get(key, "0")[0] == "0"]:
        return Outcome(f"the vendor wrote nothing into {', '.join(empty)}")
    return Outcome(record={"raw_sha256": digests.raw_digest(raw), "outputs": confirmed})


def update_record(outcomes: dict[str, Outcome], path: Path, known: Container[str]) -> None:
    record = json.loads(path.read_text()) if path.exists() else {}
    record |= {name: outcome.record for name, outcome in outcomes.items() if not outcome.fault}
    current = {name: entry for name, entry in record.items() if name in known}
    path.write_text(json.dumps(current, indent=1, sort_keys=True) + "\n")


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("patterns", nargs="*", default=["*"], help="scenarios, such as '*-graph'")
    parser.add_argument("--binary", type=Path, help="default: $NPUPROF_BINARY or build/bin/npuprof")
    parser.add_argument("--record", action="store_true", help="record the scenarios that match")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave both sides' files in DIR")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="default: all cores")


def check_all(
    parser: argparse.ArgumentParser,
    arguments: argparse.Namespace,
    offered: list[str],
    check_one: Callable[[str, Path], Outcome],
    record: Path,
    known: Container[str],
) -> int:
    """Checks the offered scenarios that the arguments choose. The record keeps all known ones."""
    if arguments.binary:
        os.environ["NPUPROF_BINARY"] = str(arguments.binary)
    if not harness.binary().is_file():
        parser.error(f"{harness.binary()} is not a file")
    names = [
        name
        for name in offered
        if any(fnmatch.fnmatch(name, pattern) for pattern in arguments.patterns)
    ]
    if not names:
        parser.error(f"no scenario matches; there are: {', '.join(offered)}")

    outcomes = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        work = (arguments.keep or Path(scratch)).resolve()
        pending = {name: pool.submit(check_one, name, work / name) for name in names}
        for name, future in pending.items():
            outcomes[name] = future.result()
            fault = outcomes[name].fault
            print(f"{name}: differs\n{fault}" if fault else f"{name}: ok", flush=True)
    if arguments.record:
        update_record(outcomes, record, known)
    matched = sum(not outcome.fault for outcome in outcomes.values())
    print(f"{matched} of {len(names)} scenarios match")
    return 0 if matched == len(names) else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("msprof", type=Path, help="an installed msprof.py or msprof")
    add_common_arguments(parser)
    arguments = parser.parse_args()
    if not arguments.msprof.is_file():
        parser.error(f"{arguments.msprof} is not a file")
    return check_all(
        parser,
        arguments,
        list(scenarios.SCENARIOS),
        lambda name, work: check(name, arguments.msprof.resolve(), work),
        digests.RECORD_PATH,
        scenarios.SCENARIOS,
    )


if __name__ == "__main__":
    sys.exit(main())
