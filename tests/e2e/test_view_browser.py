"""The viewer's page in Chromium. The steps are in web/tests/tours.mjs."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from decimal import Decimal

import pytest
from helpers.asking import ask
from helpers.capture_builder import Capture
from helpers.harness import Export, nanoseconds, npuprof
from helpers.scenarios import CAPTURE_NAME
from helpers.viewer import number, play, viewing


def test_kernel_leads_to_its_launch_and_a_range_sums_as_op_summary(shared):
    kernel = "aclnnArange_ArangeAiCore_Range"
    with viewing(shared.capture("910b-qwen").parent) as viewer:
        seen = play("kernelToLaunchAndRange", viewer, kernel)
        origin = int(viewer.outline()["origin"])
    vendor = Export(shared.expected("910b-qwen"))
    rows = vendor.rows("op_summary")
    first = next(row for row in rows if row["Op Name"] == kernel)
    assert number(seen["duration"]) == Decimal(first["Task Duration(us)"])

    events = [event for event in vendor.events() if event["ph"] == "X"]
    task = min((each for each in events if each["name"] == kernel), key=lambda e: Decimal(e["ts"]))
    (call,) = (
        each
        for each in events
        if each["pid"] != task["pid"]
        and each.get("args", {}).get("connection_id") == task["args"]["connection_id"]
    )
    assert (seen["launch"], seen["launchedItem"]) == (call["name"], call["args"]["item_id"])
    assert number(seen["launchDuration"]) == pytest.approx(call["dur"], abs=Decimal("0.002"))

    start, end = (origin + time for time in seen["range"])
    durations = defaultdict(list)
    for row in rows:
        if start <= nanoseconds(row["Task Start Time(us)"]) < end:
            durations[row["Op Name"]].append(Decimal(row["Task Duration(us)"]))
    runs = sum(map(len, durations.values()))
    assert 500 < runs < len(rows)
    sums = {row[0]: (number(row[-6]), number(row[-5])) for row in seen["rows"]}
    assert sums == {name: (len(each), sum(each)) for name, each in durations.items()}
    total = sum(map(sum, durations.values()))
    assert seen["summary"] == f"{runs:,} runs, {total:,.3f} µs in all"


def test_exported_ranks_open_side_by_side(shared):
    folder = shared.root / "exports/train-2rank-db"
    with viewing(folder) as viewer:
        rows = play("ranksSideBySide", viewer)
    address = next(folder.rglob("ascend_pytorch_profiler_0.db")).as_uri() + "?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        sql = "SELECT value FROM COMPUTE_TASK_INFO JOIN STRING_IDS ON id = name"
        expected = Counter(name for (name,) in database.execute(sql))
    runs = [number(row[-6]) for row in rows]
    assert runs == sorted(runs, reverse=True)
    assert {row[0]: number(row[-6]) for row in rows if "COMMUNICATION" not in row} == expected


def test_a_step_starts_together_on_ranks_whose_clocks_differ(tmp_path):
    options = ["--ranks-per-host", 1, "--clock-skew-us", 500_000, "--layers", 1]
    npuprof("simulate", tmp_path / "job", *options)
    with viewing(tmp_path / "job") as viewer:
        starts = play("startOnEachRank", viewer, "Step 2")
        origins = [int(viewer.outline(input)["origin"]) for input in (0, 1)]
    assert origins[1] - origins[0] > 400_000_000
    assert all(each.endswith(" ms") for each in starts)
    assert abs(number(starts[0]) - number(starts[1])) < 1


def test_a_kernel_named_like_a_tag_is_shown_as_text(tmp_path):
    name = "<img src=x onerror=\"document.title='ran'\">"
    for side, duration in (("before", 20_000), ("after", 60_000)):
        capture = Capture()
        for each in ("Add", name, "Mul"):
            capture.kernel(each, duration=duration)
        capture.write(tmp_path / side / CAPTURE_NAME)
    with viewing(tmp_path / "before", tmp_path / "after") as viewer:
        assert play("namesStayText", viewer, name).startswith(CAPTURE_NAME)


def test_the_view_moves_is_shared_and_follows_a_finding(tmp_path):
    npuprof("simulate", tmp_path / "job", "--framework", "pt", "--ranks", 1, "--stall-rank", 0)
    with viewing(tmp_path / "job") as viewer:
        seen = play("movesAndShares", viewer)
        origin = int(viewer.outline()["origin"])
    assert [origin + time for time in seen["range"]] == [int(seen["startNs"]), int(seen["endNs"])]


def test_a_slow_rank_leads_to_its_worst_step(tmp_path):
    npuprof("simulate", tmp_path, "--ranks", 4, "--layers", 1, "--slow-rank", 2)
    with viewing(tmp_path) as viewer:
        seen = play("followsAClusterFinding", viewer)
        origin = int(viewer.outline(2)["origin"])
    step = ask("cluster", tmp_path)["findings"][0]["worst_step"]
    assert (seen["input"], origin + seen["range"][0]) == ("2", step["start_ns"])


def test_a_rank_beyond_the_budget_offers_a_part(tmp_path):
    npuprof("simulate", tmp_path / "job", "--ranks", 1)
    with viewing(tmp_path / "job", "--memory", "1k") as viewer:
        seen = play("choosesAPart", viewer)
    assert "has no such iteration; it has 1 to 3" in seen["refusal"]
    assert "no such column: nonsense" in seen["sqlError"]
