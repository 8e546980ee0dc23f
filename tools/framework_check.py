#!/usr/bin/env python3
"""Analyse each generated framework folder with its framework's analyser and with npuprof.

With --record, what the analyser confirmed goes into framework_record.json, against which
the tests check npuprof without it. Scenarios are listed in framework_scenarios.py.
Both files are in tests/e2e/helpers.
"""

import argparse
import importlib
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from vendor_check import Outcome, add_common_arguments, check_all, confirm, harness, run

# The test helpers have no type annotations.
scenarios: Any = importlib.import_module("helpers.framework_scenarios")

COMPARED = (".csv", ".json", ".db")


def analyse_with_vendor(analyser: list[str], folder: Path, work: Path) -> Path:
    """The analyser writes into the folder and may remove raw data, so it gets a copy."""
    copy = shutil.copytree(folder, work / "vendor-copy" / folder.name)
    (work / "vendor.log").write_text(run(*analyser, copy).stdout)
    results = work / "vendor"
    results.mkdir()
    for path in (copy / "ASCEND_PROFILER_OUTPUT").glob("*"):
        if path.suffix in COMPARED:
            path.rename(results / path.name)
    return results


def check(name: str, analyser: list[str], work: Path) -> Outcome:
    scenario = scenarios.SCENARIOS[name]
    shutil.rmtree(work, ignore_errors=True)
    folder = scenario.write(work / "raw")
    vendors = harness.Export(
        analyse_with_vendor([*analyser, *scenario.analyser_flags], folder, work)
    )
    try:
        ours = harness.export(folder, work / "ours", *scenario.our_flags)
    except AssertionError as error:
        return Outcome(f"npuprof failed: {error}")
    for path in ours.files().values():
        if path.suffix not in COMPARED:
            path.unlink()
    if not vendors.files():
        return Outcome("the analyser wrote nothing:\n" + (work / "vendor.log").read_text())
    return confirm(scenario, folder, vendors, ours)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=["pt", "ms"], help="whose scenarios to check")
    parser.add_argument(
        "analyser",
        type=shlex.split,
        help="a command that analyses, in place, the folder given as its last argument",
    )
    add_common_arguments(parser)
    arguments = parser.parse_args()
    if not arguments.analyser or not shutil.which(arguments.analyser[0]):
        parser.error(f"there is no command {shlex.join(arguments.analyser[:1])}")
    return check_all(
        parser,
        arguments,
        [name for name in scenarios.SCENARIOS if name.startswith(f"{arguments.framework}-")],
        lambda name, work: check(name, arguments.analyser, work),
        scenarios.RECORD_PATH,
        scenarios.SCENARIOS,
    )


if __name__ == "__main__":
    sys.exit(main())
