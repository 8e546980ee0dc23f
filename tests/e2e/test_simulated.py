"""Exports of simulated jobs, against what the simulator says happened."""

from collections import Counter
from decimal import Decimal

import pytest
from helpers.digests import raw_digest
from helpers.harness import Export, export, nanoseconds, npuprof, read_json
from helpers.keys import checks
from helpers.simulated_scenarios import simulate

JOBS = {
    "eager": "--ranks 4 --layers 1",
    "across hosts": "--ranks 6 --ranks-per-host 2 --layers 1",
    "pipeline": "--ranks 4 --ranks-per-host 2 --pipeline-parallel 2 --layers 1",
    "static graph": "--ranks 4 --layers 2 --execution graph",
    "dynamic graph": "--ranks 4 --layers 2 --execution dynamic-graph",
    "replay": "--ranks 4 --layers 1 --execution replay",
    "serving": "--job serve --layers 1 --steps 5 --execution replay",
    "AI CPU": "--collectives aicpu --ranks 8 --tensor-parallel 4 --layers 1",
    "AI CPU across hosts": "--collectives aicpu --ranks 4 --ranks-per-host 1 --pipeline-parallel 2",
    "fused": "--collectives fused --ranks 4 --layers 1",
}
TOTAL = "Total HCCL Operators"


@pytest.fixture
def run_job(tmp_path):
    """Gives the truth and the export of each rank."""

    def run(flags, *export_flags):
        ranks = simulate(tmp_path / "job", flags)["ranks"]
        return [
            (rank, export(rank["capture"], tmp_path / str(rank["rank"]), *export_flags))
            for rank in ranks
        ]

    return run


def totals(ours, table):
    return {
        row["OP Type"]: {"count": int(row["Count"]), "ns": nanoseconds(row["Total Time(us)"])}
        for row in ours.rows(table)
    }


def document(ours, name):
    return read_json(ours.files()[f"{name}.json"])


def steps(ours):
    ends = [nanoseconds(end) for end in ours.column("step_trace", "Iteration End(us)")]
    lengths = [nanoseconds(time) for time in ours.column("step_trace", "Iteration Time(us)")]
    return [[end - length, end] for end, length in zip(ends, lengths, strict=True)]


@pytest.mark.parametrize("name", JOBS)
@checks("op_statistic communication communication_statistic step_trace")
def test_totals_are_the_true_ones(name, run_job):
    for truth, ours in run_job(JOBS[name]):
        assert ours.stderr == ""
        assert totals(ours, "op_statistic") == truth["kernels"]
        assert totals(ours, "communication_statistic") == truth["collectives"]
        assert ours.query("SELECT sum(size) FROM MEMCPY_INFO") == [(truth["copied_bytes"],)]
        links = document(ours, "communication_matrix")[TOTAL].values()
        moved = [link["Transit Size(MB)"] for link in links if link["Transport Type"] != "LOCAL"]
        assert sum(moved) * 10**6 == sum(truth["transferred_bytes"].values()) > 0
        assert (steps(ours) if "step_trace.csv" in ours.files() else []) == truth["steps"]


def test_json_summaries_and_timelines_have_files_of_their_own(tmp_path, out):
    capture = simulate(tmp_path / "job", JOBS["dynamic graph"])["ranks"][0]["capture"]
    ours = export(capture, out, "--summary-format", "json")
    ours.assert_well_formed()
    assert [row["Iteration ID"] for row in document(ours, "step_trace")] == [1, 2, 3]
    timelines = [document(ours, f"{stem}_timeline") for stem in ("step_trace", "msprof_tx")]
    ours = export(capture, out)
    assert [document(ours, stem) for stem in ("step_trace", "msprof_tx")] == timelines
    assert not any("timeline" in name for name in ours.files())


def test_a_long_timeline_is_the_same_from_a_thread_of_its_own(tmp_path, out):
    capture = simulate(tmp_path / "job", "--ranks 1 --layers 8 --steps 110")["ranks"][0]["capture"]
    flags = ("--only", "api,task_time", "--format", "json")
    alone = export(capture, tmp_path / "alone", *flags, "-j", 1).contents()
    assert alone["msprof.json"].count(b'"ph":"X"') > 65536
    assert export(capture, out, *flags, "-j", 3).contents() == alone
    limit = ("prlimit", "--fsize=3000000")
    assert "too large" in export(capture, out, *flags, "-j", 3, status=1, prefix=limit).stderr
    assert Export(out).contents() == alone


def test_task_ids_may_wrap_in_a_long_job(tmp_path, out):
    truth = simulate(tmp_path / "job", "--ranks 1 --layers 8 --steps 320 --level 0")["ranks"][0]
    ours = export(truth["capture"], out, "--only", "op_summary")
    names = Counter(name.split("_")[-1] for name in ours.column("op_summary", "Op Name"))
    assert names == {name: total["count"] for name, total in truth["kernels"].items()}
    assert names.total() > 65536


def test_overlap_accounts_for_all_of_the_time(run_job):
    _, ours = run_job("--ranks 4 --layers 2")[0]
    rows = ours.query("SELECT type, startNs, endNs FROM OVERLAP_ANALYSIS ORDER BY startNs")
    computing, communicating, exposed, _ = (
        sum(end - start for kind, start, end in rows if kind == wanted) for wanted in range(4)
    )
    assert computing > 0 and 0 < exposed < communicating
    disjoint = [row for row in rows if row[0] != 1]
    assert [end for *_, end in disjoint[:-1]] == [start for _, start, _ in disjoint[1:]]


def test_a_collective_has_one_name_on_all_of_its_ranks(run_job):
    names = [
        list(document(ours, "communication"))
        for _, ours in run_job("--ranks 4 --tensor-parallel 4 --layers 1")
    ]
    assert names[1:] == names[:-1] and len(names[0]) == 3 * 4 + 1


def test_the_slow_rank_is_the_one_whose_collectives_are_shortest(run_job):
    ranks = run_job("--ranks 4 --tensor-parallel 4 --layers 1 --slow-rank 2")
    times = [document(ours, "communication")[TOTAL]["Communication Time Info"] for _, ours in ranks]
    elapsed = [each["Elapse Time(ms)"] for each in times]
    assert all(elapsed[2] + 2 < other for other in elapsed[:2] + elapsed[3:])


@pytest.mark.parametrize("ranks_per_host", [1, 4])
def test_the_slow_link_has_the_lowest_bandwidth(ranks_per_host, run_job):
    flags = f"--ranks 4 --tensor-parallel 4 --ranks-per-host {ranks_per_host} --slow-link 1,3"
    links = document(run_job(flags)[1][1], "communication_matrix")[TOTAL]
    assert 3.5 < links["1-2"]["Bandwidth(GB/s)"] / links["1-3"]["Bandwidth(GB/s)"] < 4.5


def test_host_stalls_leave_the_device_free(run_job):
    truth, ours = run_job("--layers 1 --steps 4 --stall-rank 1")[1]
    free = ours.query(
        "SELECT startNs, endNs FROM OVERLAP_ANALYSIS WHERE type = 3 AND endNs - startNs > 1e7"
    )
    assert len(truth["stalls"]) == len(free) == 2
    for (start, end), (free_start, free_end) in zip(truth["stalls"], free, strict=True):
        assert free_start < start < end < free_end


def test_clock_skew_shows_between_the_ends_of_one_collective(run_job):
    ranks = run_job("--ranks 2 --ranks-per-host 1 --layers 1 --clock-skew-us 5000")
    first, second = (ours.query("SELECT endNs FROM COMMUNICATION_OP") for _, ours in ranks)
    skews = [b - a for (a,), (b,) in zip(first, second, strict=True)]
    assert skews and all(abs(skew - 5_000_000) < 50_000 for skew in skews)


def test_only_the_leaking_rank_grows(run_job):
    def growth_mib(ours):
        sizes = [Decimal(r["memory(KB)"]) for r in ours.rows("npu_mem") if r["event"] == "APP"]
        return (max(sizes[-len(sizes) // 4 :]) - max(sizes[: len(sizes) // 4])) / 1024

    healthy, leaking = (growth_mib(ours) for _, ours in run_job("--steps 8 --leak-rank 1"))
    assert healthy == 0 and 5 * 64 <= leaking <= 7 * 64


def test_each_replay_of_a_kernel_has_its_name_and_shapes(run_job):
    _, ours = run_job("--job serve --ranks 1 --layers 1 --steps 4 --execution replay")[0]
    rows = [r for r in ours.rows("op_summary") if r["OP Type"] == "IncreFlashAttention"]
    assert [(r["Model ID"], r["Op Name"], r["Input Shapes"]) for r in rows] == 3 * [
        ("1", "aclnnIncreFlashAttention_IncreFlashAttention", '"16,4096;2048,4096;2048,4096"')
    ]


def test_reductions_last_from_their_start_to_their_end(run_job):
    _, ours = run_job("--ranks 2 --tensor-parallel 1 --layers 1 --execution graph")[0]
    slices = [event["dur"] for event in ours.events() if event.get("cat") == "Reduce"]
    assert [Decimal(cell) for cell in ours.column("step_trace", "Reduce Duration(us)")] == slices
    assert len(slices) == 3 and all(1000 < duration < 50_000 for duration in slices)


def test_bandwidth_is_size_over_duration(run_job):
    _, ours = run_job("--layers 1")[0]
    rows = ours.query(
        """SELECT bandwidth, size * 1e9 / (endNs - startNs)
           FROM COMMUNICATION_TASK_INFO JOIN TASK USING (globalTaskId) WHERE size > 0"""
    )
    assert rows and all(stored == pytest.approx(exact) for stored, exact in rows)


def test_data_queue_events_fall_inside_the_recording(run_job):
    truth, ours = run_job("--ranks 1 --layers 1 --execution dynamic-graph")[0]
    times = [nanoseconds(time) for time in ours.column("dp", "Timestamp(us)")]
    assert times and all(abs(time - truth["steps"][0][0]) < 10**9 for time in times)


def test_the_seed_decides_the_bytes(tmp_path):
    for name, seed in (("a", 7), ("b", 7), ("c", 8)):
        simulate(tmp_path / name, f"--layers 1 --seed {seed}")
    assert raw_digest(tmp_path / "a") == raw_digest(tmp_path / "b") != raw_digest(tmp_path / "c")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--ranks 6 --tensor-parallel 4", "multiple"),
        ("--ranks 2 --pipeline-parallel 3", "multiple"),
        ("--slow-rank 2", "ranks are 0 to 1"),
        ("--ranks 4 --slow-link 0,3", "exchange no data"),
        ("--clock-skew-us 5", "one host"),
        ("--collectives aicpu --execution graph", "eager"),
        ("--collectives aicpu --ranks 1", "no collectives"),
        ("--collectives fused --tensor-parallel 1", "2 or more"),
        ("--collectives fused --ranks-per-host 1", "one host"),
        ("--chip 910a --collectives aicpu", "910b, a3, 950 or 310p"),
        ("--chip 910a --execution replay", "cannot capture"),
        ("--chip 950 --records old", "only the current"),
        ("--collectives fused --records oldest", "need --records current"),
        ("--llc-capacity", "needs --chip 310"),
        ("--execution lazy", "lazy"),
        ("--steps 0", "--steps"),
    ],
)
def test_a_job_that_does_not_add_up_writes_nothing(flags, cause, out):
    assert cause in npuprof("simulate", out, *flags.split(), status=2).stderr
    assert list(out.glob("*")) == []


def test_a_killed_run_leaves_no_capture_and_does_not_block_the_next(out):
    npuprof(
        "simulate", out, "--steps", 10**6, prefix=("timeout", "-sKILL", "0.5"), status=(-9, 137)
    )
    assert list(out.glob("[!.]*")) == []
    simulate(out, "--ranks 1 --layers 1")
    assert sorted(path.name[:4] for path in out.iterdir()) == ["PROF", "trut"]


def test_a_folder_with_content_is_left_alone(tmp_path):
    (tmp_path / "truth.json").write_text("mine")
    assert "empty folder" in npuprof("simulate", tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
