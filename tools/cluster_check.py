#!/usr/bin/env python3
"""Compare npuprof's cluster files with msprof-analyze's, for cluster_scenarios.py.

With --record, what it confirmed goes into cluster_record.json, against which the tests
check npuprof without it.
Both files are in tests/e2e/helpers.
"""

import argparse
import importlib
import json
import shlex
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from vendor_check import COMPARE, run

# The test helpers have no type annotations.
scenarios: Any = importlib.import_module("helpers.cluster_scenarios")


def sort_groups(folder: Path) -> None:
    """The vendor lists groups and rows in the order in which the file system lists the ranks."""
    for path in folder.rglob("communication_group.json"):
        lists = json.loads(path.read_text())
        path.write_text(json.dumps({key: sorted(items, key=str) for key, items in lists.items()}))
    for path in folder.rglob("cluster_analysis.db"):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(
                "ALTER TABLE ClusterCommunicationMatrix RENAME TO unsorted;"
                "CREATE TABLE ClusterCommunicationMatrix AS "
                "SELECT * FROM unsorted ORDER BY src_rank;"
                "DROP TABLE unsorted"
            )


def check(name: str, analyser: list[str], data: Path, work: Path) -> Any:
    """Returns the digests of our files, or None if they differ from the vendor's."""
    scenarios.SCENARIOS[name](data, work / "job")
    ours = scenarios.cluster_files(work / "job", work / "ours")
    digests = scenarios.digest(ours)
    (work / "vendor").mkdir()
    run(*analyser, "cluster", "-m", "all", "--force", "-d", work / "job", "-o", work / "vendor")
    sort_groups(work)
    print(f"== {name}", flush=True)
    compare: list[str | Path] = [sys.executable, COMPARE, work / "vendor", work / "ours"]
    return digests if subprocess.run(compare, check=False).returncode == 0 else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("analyser", type=shlex.split, help="the command msprof-analyze")
    parser.add_argument("data", type=Path, help="the folder with exports/")
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    record = {}
    for name in scenarios.SCENARIOS:
        with tempfile.TemporaryDirectory() as work:
            record[name] = check(name, arguments.analyser, arguments.data.resolve(), Path(work))
    if None in record.values():
        return 1
    if arguments.record:
        scenarios.RECORD_PATH.write_text(json.dumps(record, indent=1) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
