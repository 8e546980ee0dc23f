"""`npuprof cluster`: the vendor's files, and faults that are known because they were planted."""

import json
import random
import re
import shutil
import sqlite3
import sys
import zlib
from contextlib import closing

import pytest
from helpers.asking import ask, results_of, split_of, write_kernels
from helpers.changed_cells import assert_digests
from helpers.cluster_scenarios import NOT_COMPARED, RECORD_PATH, SCENARIOS, cluster_files
from helpers.harness import Export, npuprof, read_csv, snapshot
from helpers.perfetto_reader import Trace
from helpers.simulated_scenarios import simulate

JOB = "--ranks 8 --tensor-parallel 4 --ranks-per-host 4 --layers 4 --steps 4"


@pytest.mark.parametrize("name", SCENARIOS)
def test_files_are_as_msprof_analyze_confirmed(name, shared, tmp_path, out):
    SCENARIOS[name](shared.root, tmp_path / "job")
    before = snapshot(tmp_path / "job")
    job, recorded = tmp_path / "job", json.loads(RECORD_PATH.read_text())[name]
    digests = assert_digests(
        cluster_files(job, out),
        recorded,
        NOT_COMPARED,
        lambda: cluster_files(job, tmp_path / "again"),
    )
    assert digests.keys() == recorded.keys()
    assert snapshot(tmp_path / "job") == before


def test_two_stages_are_uneven_work_and_not_a_faulty_rank(shared):
    answer = ask("cluster", shared.root / "exports/train-4rank-partial")
    (finding,) = answer["findings"]
    assert answer["slow_ranks"] == [] and finding["kind"] == "uneven_work"
    assert (finding["ranks"], finding["compared_with"]) == ([2, 3], [0, 1])
    assert finding["cost_us_per_step"] == pytest.approx(400_000 - 231_000, rel=0.01)
    assert finding["operators"][0]["type"] == "MatMulV3"
    assert answer["unmatched_runs"] == 0 and answer["matched_runs"] == 2 * (15 + 17)
    rows = read_csv(results_of(shared, "train-4rank-partial") / "kernel_details.csv")
    waits = sum(float(row["Duration(us)"]) for row in rows if "SendRecv" in row["Name"])
    assert answer["ranks"][0]["pipeline_bubble_us"] == pytest.approx(waits)
    assert all(abs(rank["clock_offset_us"]) < 50 for rank in answer["ranks"])


@pytest.mark.parametrize(("name", "late"), [("train-2rank-text", 5), ("train-2rank-db", 4)])
def test_real_ranks_wait_for_one_that_was_not_given(name, late, shared):
    answer = ask("cluster", shared.root / "exports" / name)
    assert [(each["kind"], each["ranks"]) for each in answer["findings"]] == [("late_rank", [late])]
    assert (answer["slow_ranks"], answer["matched_runs"]) == ([late], 8)
    assert answer["absent_ranks"] == [2, 3, 4, 5, 6, 7] and "6 absent" in answer["caveats"][0]
    assert ask("cluster", shared.root / "exports" / name, "--ranks", 0)["slow_ranks"] == [late]
    assert [(link["source"], round(link["gb_per_s"])) for link in answer["links"]] == [
        (0, 15),
        (1, 15),
    ]


@pytest.mark.parametrize(
    ("fault", "kind", "ranks"),
    [
        ("--slow-rank 5 --slow-rank-percent 115", "slow_rank", [5]),
        ("--stall-rank 0", "host_stall", [0]),
        ("--slow-link 1,2 --slow-link-percent 150", "slow_link", [1, 2]),
        ("--slow-link 2,6 --slow-link-percent 150", "slow_link", [2, 6]),
        ("--slow-rank 6 --pipeline-parallel 2", "slow_rank", [6]),
        ("--slow-rank 3 --framework pt", "slow_rank", [3]),
        ("--slow-rank 3 --execution replay --level 0", "slow_rank", [3]),
    ],
)
def test_a_planted_fault_comes_first(fault, kind, ranks, tmp_path):
    simulate(tmp_path, f"{JOB} {fault} --clock-skew-us 90000000")
    answer = ask("cluster", tmp_path)
    first = answer["findings"][0]
    assert (first["kind"], first["ranks"]) == (kind, ranks)
    assert answer["slow_ranks"] == ([] if kind == "slow_link" else ranks)
    assert answer["unmatched_runs"] == 0
    offsets = [rank["clock_offset_us"] for rank in answer["ranks"]]
    assert offsets == pytest.approx([0] * 4 + [90e6] * 4, abs=200)
    place = first["longest_gap" if kind == "host_stall" else "worst_step"]
    if kind == "slow_rank":
        steps = ask("report", tmp_path, "--ranks", ranks[0])["ranks"][0]["steps"]
        assert place["start_ns"] == max(steps, key=lambda step: step["computing_us"])["start_ns"]
    assert place["duration_us"] > 0
    if kind == "slow_rank" and "level 0" not in fault:
        assert first["operators"][0]["type"] == "MatMulV2"
        assert first["operators"][0]["count_ratio"] == pytest.approx(1)
    if kind == "slow_rank" and "pipeline" not in fault:
        assert answer["critical_path"]["ranks"][0]["rank"] == ranks[0]


def lockstep(folder, durations, warm_ups=(0, 0, 0, 0), lost=(), steps=12):
    """Four ranks that compute for `durations(rank)`, and then meet in an all-reduce of 100 us."""
    dice, now = random.Random(1), 0
    rows = [[] for _ in range(4)]
    for step in range(-max(warm_ups), steps):
        ends = []
        for rank in range(4):
            end = now
            for name, duration in durations(rank):
                rows[rank].append(
                    (max(step, 0), name, end, varied := duration + dice.randrange(20))
                )
                end += varied
            ends.append(end)
        now = max(ends) + 100
        for rank in range(4):
            if (rank, step) not in lost:
                name = f"hcom_allReduce__123_{step + warm_ups[rank]}_1"
                rows[rank].append((max(step, 0), name, ends[rank], now - ends[rank]))
            if step < -warm_ups[rank]:
                rows[rank].clear()
    for rank in range(4):
        skewed = [(step, name, at + rank * 7_000_000, us) for step, name, at, us in rows[rank]]
        write_kernels(folder, [row for row in skewed if row[0] > 0 or "hcom" in row[1]], rank)
    return folder


def test_collectives_match_despite_warm_ups_and_a_lost_one(tmp_path):
    lockstep(tmp_path, lambda _: [("a", 1000)], warm_ups=(2, 3, 0, 5), lost={(2, 6)})
    answer = ask("cluster", tmp_path)
    assert [rank["clock_offset_us"] for rank in answer["ranks"]] == [0, 7e6, 14e6, 21e6]
    # Only rank 3 has the first two.
    assert (answer["matched_runs"], answer["unmatched_runs"]) == (4 * 12 - 1 + 2 + 3 + 3, 2)


def test_ranks_that_number_their_steps_differently_are_still_matched(tmp_path):
    expected = ask("cluster", lockstep(tmp_path, lambda r: [("a", 1500 if r == 2 else 1000)]))
    table = next(tmp_path.glob("worker2*/*/kernel_details.csv"))
    table.write_text(re.sub(r"(?m)^\d+", lambda id: str(int(id[0]) + 114), table.read_text()))
    assert ask("cluster", tmp_path) == expected and expected["slow_ranks"] == [2]


def test_a_rank_whose_files_number_its_steps_differently_keeps_them(tmp_path):
    simulate(tmp_path / "job", "--framework pt --layers 1 --steps 2")
    npuprof("export", tmp_path / "job", "--format", "db")
    for raw in tmp_path.glob("job/*/[FP]R*"):
        shutil.rmtree(raw)
    for path in tmp_path.rglob("ascend_pytorch_profiler*.db"):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE STEP_TIME SET id = id + 114")
    answer = ask("cluster", tmp_path / "job", "--step", "115")
    assert [rank["step_count"] for rank in answer["ranks"]] == [2, 2]
    assert answer["critical_path"]["step"] == "115" and len(answer["links"]) == 2


def test_bare_captures_give_the_cluster_files(tmp_path, out):
    simulate(tmp_path / "job", "--ranks 2 --layers 1 --steps 2")
    npuprof("cluster", tmp_path / "job", "-o", out, "--format", "text")
    rows = read_csv(out / "cluster_analysis_output/cluster_step_trace_time.csv")
    steps = [step for rank in ask("report", tmp_path / "job")["ranks"] for step in rank["steps"]]
    assert [float(row["Computing"]) for row in rows] == [step["computing_us"] for step in steps]
    assert [row["Index"] for row in rows] == ["0", "0", "1", "1"]
    matrix = (out / "cluster_analysis_output/cluster_communication_matrix.json").read_text()
    assert '"0-1"' in matrix and '"1-0"' in matrix


def test_the_critical_path_is_on_the_slow_rank(tmp_path):
    lockstep(tmp_path, lambda rank: [("a", 1500 if rank == 2 else 1000)])
    answer = ask("cluster", tmp_path, "--step", "4")
    slow = ask("report", tmp_path, "--ranks", "2")["ranks"][0]
    step = next(each for each in slow["steps"] if each["step"] == "4")
    assert answer["slow_ranks"] == [2] and answer["critical_path"]["ranks"][0] == {
        "rank": 2,
        "duration_us": step["duration_us"],
        "computing_us": step["computing_us"],
        "communicating_us": 100,
    }
    assert "no whole step 99" in npuprof("cluster", tmp_path, "--step", "99", status=2).stderr


@pytest.mark.parametrize(
    ("durations", "kind", "ranks"),
    [
        (
            lambda r: [("a", 1000), ("GroupedMatmul", 900 if r == 1 else 500)],
            "expert_imbalance",
            [1],
        ),
        (
            lambda r: [(name, 900 if r == 1 else 500) for name in ("a", "GroupedMatmul")],
            "slow_rank",
            [1],
        ),
        (lambda r: [("a", 1700 if r > 1 else 1000)], "uneven_work", [2, 3]),
    ],
)
def test_kinds_of_imbalance_are_told_apart(durations, kind, ranks, tmp_path):
    findings = ask("cluster", lockstep(tmp_path, durations))["findings"]
    assert [(each["kind"], each["ranks"]) for each in findings] == [(kind, ranks)]


def test_the_merged_trace_is_on_one_clock(tmp_path, out):
    simulate(tmp_path / "job", "--ranks 2 --ranks-per-host 1 --layers 1 --clock-skew-us 90000000")
    npuprof("cluster", tmp_path / "job", "-o", out, "--format", "perfetto,db,text")
    files = out / "cluster_analysis_output"
    assert len(Export(files).files()) == 6
    trace = Trace((files / "cluster_trace.pftrace").read_bytes())
    runs = [each for each in trace.slices if each.name.startswith("hcom_allReduce__")]
    ends = [[e.end for e in runs if e.track.parent.name.startswith(f"Rank {r}:")] for r in (0, 1)]
    assert len(ends[0]) == 12 and all(abs(a - b) < 100_000 for a, b in zip(*ends, strict=True))
    ranks = [[end.track.parent.name.split(":")[0] for end in flow] for flow in trace.flows]
    assert {tuple(pair) for pair in ranks} == {("Rank 0", "Rank 0"), ("Rank 1", "Rank 1")}


@pytest.mark.parametrize("change", [lambda body: body[:100], lambda body: body + b"more"])
def test_a_summary_of_another_shape_is_made_anew_though_its_checksum_holds(tmp_path, change):
    simulate(tmp_path / "job", "--ranks 4 --layers 1")
    command = ("cluster", tmp_path / "job", "--cache", tmp_path / "cache", "--json")
    first = npuprof(*command)
    file = min((tmp_path / "cache").iterdir())
    sound = file.read_bytes()
    body, version = change(sound[:-8]), sound[-8:-4]
    file.write_bytes(body + version + zlib.crc32(body).to_bytes(4, sys.byteorder))
    again = npuprof(*command)
    assert again.stdout == first.stdout and "3 ranks came from the cache" in again.stderr


def test_a_bad_rank_is_skipped_and_finished_ones_are_reused(tmp_path):
    ranks = simulate(tmp_path / "job", "--ranks 4 --layers 1")["ranks"]
    command = ("cluster", tmp_path / "job", "--cache", tmp_path / "cache", "--json")
    first = npuprof(*command)
    damaged = min((tmp_path / "cache").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:100] + b"?" + damaged.read_bytes()[101:])
    again = npuprof(*command)
    assert again.stdout == first.stdout and "3 ranks came from the cache" in again.stderr
    for folder in ranks[2]["capture"].iterdir():
        shutil.rmtree(folder)
        folder.mkdir()
    result = npuprof(*command, status=3)
    answer = json.loads(result.stdout)
    assert str(ranks[2]["capture"]) in answer["skipped"][0] and "left out" in result.stderr
    expected = [split_of(rank) for rank in json.loads(first.stdout)["ranks"] if rank["rank"] != 2]
    assert [split_of(rank) for rank in answer["ranks"]] == expected


def test_the_answer_does_not_depend_on_the_threads(tmp_path):
    simulate(tmp_path / "job", JOB)
    results = []
    for threads in (1, 4):
        flags = ("-j", threads, "-o", tmp_path / f"{threads}", "--format", "db,text")
        answer = ask("cluster", tmp_path / "job", *flags, "--html", tmp_path / f"{threads}/p.html")
        results.append((answer, snapshot(tmp_path / f"{threads}")))
    assert results[0] == results[1] and results[0][0]["findings"] == []
    assert results[0][1]["p.html"].count(b'class="heat') == 2
