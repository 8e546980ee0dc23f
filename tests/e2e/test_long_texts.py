"""Timelines and CSV files that are long enough to be parsed in many chunks."""

import csv
import gzip
import json
import re
from collections import Counter

import pytest
from helpers.asking import ask, in_a_row, write_kernels
from helpers.harness import export, npuprof
from helpers.simulated_scenarios import simulate

# A chunk may be cut inside any of these, which look like the end of a row or of an event.
NAMES = ["plain", "two\nlines,\nor three", "ends in }, {", 'a "quote', "核" * 40]


def names_in(path, status=0):
    query = "SELECT name, count(*) AS n FROM kernels GROUP BY name"
    answers = [ask("sql", path, query, "-j", threads, status=status) for threads in (1, 2, 7)]
    assert answers[0] == answers[1] == answers[2]
    return {row["name"]: row["n"] for row in answers[0]}


def test_a_long_table_has_the_rows_that_pythons_reader_finds(tmp_path):
    folder = write_kernels(tmp_path, in_a_row([[(name, 5) for name in NAMES] * 500] * 20))
    with next(folder.rglob("*.csv")).open(newline="", encoding="utf-8") as file:
        assert names_in(folder) == Counter(row["Name"] for row in csv.DictReader(file))
    assert ask("report", folder)["ranks"][0]["step_count"] == 20


@pytest.mark.parametrize("damaged", [0, 50])
def test_damage_in_a_long_timeline_costs_only_its_events(damaged, tmp_path):
    arguments = {"list": [{"a": 1}, {"b": 2}]}
    events = [
        {
            "ph": "X",
            "cat": "kernel",
            "name": name,
            "pid": 0,
            "tid": 7,
            "ts": 10 * at,
            "dur": 5,
            "args": arguments,
        }
        for at, name in enumerate(NAMES * 5000)
    ]
    events[::500] = [event | {"name": "marked"} for event in events[::500]]
    text = json.dumps({"traceEvents": events}).replace('"marked"', '"mar"ked"', damaged)
    path = tmp_path / "trace.json.gz"
    path.write_bytes(gzip.compress(text.encode(), 1))
    expected = Counter(event["name"] for event in events) - Counter(marked=damaged)
    assert names_in(path, status=3 if damaged else 0) == expected


def test_ranks_side_by_side_give_the_same_report(tmp_path):
    simulate(tmp_path / "job", "--ranks 12 --layers 1")
    for folder in (tmp_path / "job", export(tmp_path / "job", tmp_path / "out").folder):
        alone, together = (npuprof("report", folder, "-j", threads).stdout for threads in (1, 5))
        assert alone == together and "12 ranks" in alone


def test_timings_add_up(tmp_path):
    simulate(tmp_path, "--ranks 1")
    table = npuprof("export", tmp_path, "--timings").stderr
    rows = {
        name: float(wall)
        for wall, name in re.findall(r"([\d.]+) +[\d.]+ +[\d.]+ +[\d.]+  (.*)", table)
    }
    whole = rows.pop("in all")
    assert {"decode the raw files", "write the files"} < rows.keys()
    assert sum(rows.values()) == pytest.approx(whole, abs=0.5)
