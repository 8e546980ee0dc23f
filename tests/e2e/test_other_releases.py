"""Real exports of many releases give the sums that their own files state."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers.asking import ask, report, results_of
from helpers.gpu_traces import BASE_NS, GpuTrace
from helpers.harness import npuprof, read_csv, writable_copy

TRAINING = ["train-2rank-text", "train-2rank-db", "train-2rank-level0", "train-4rank-partial"]


def stated_in_overlap(*timelines):
    events = [event for path in timelines for event in json.loads(path.read_bytes())]
    return [
        sum(event["dur"] for event in events if event["name"] == name and event["ph"] == "X")
        for name in ("Computing", "Communication(Not Overlapped)")
    ]


def found_in(rank):
    return pytest.approx([rank["computing_us"], rank["exposed_communication_us"]], rel=1e-3)


@pytest.mark.parametrize("name", TRAINING)
def test_training_runs_give_their_step_times(name, shared):
    for rank in ask("report", shared.root / "exports" / name)["ranks"]:
        results = results_of(shared, name, rank["rank"])
        if (results / "step_trace_time.csv").exists():
            (row,) = read_csv(results / "step_trace_time.csv")
            stated = [float(row["Computing"]), float(row["Communication(Not Overlapped)"])]
        else:
            with closing(
                sqlite3.connect(f"file:{results}/analysis.db?immutable=1", uri=True)
            ) as file:
                query = "SELECT computing, communication_not_overlapped FROM StepTraceTime"
                stated = list(file.execute(query).fetchone())
        assert stated == found_in(rank)


def test_kernels_of_early_2024_have_the_type_other(shared):
    folder = shared.root / "exports/timeline-2024"
    rank = report(folder)
    # Two more of its 276 tasks are copies, which the vendor does not count as computing either.
    assert (rank["kernel_count"], rank["device"], round(rank["computing_us"])) == (274, 0, 1788)
    assert stated_in_overlap(folder / "trace_view.json") == found_in(rank)


def test_2023_has_a_timeline_for_each_device_and_iteration(shared):
    folder = shared.root / "exports/mindspore-910a-2023"
    ranks = ask("report", folder)["ranks"]
    assert [(rank["rank"], rank["step_count"], rank["chip"]) for rank in ranks] == [
        (device, 3, "Ascend910A") for device in (0, 1)
    ]
    for rank in ranks:
        timelines = folder.glob(f"*/device_{rank['rank']}/timeline/msprof_*.json")
        assert stated_in_overlap(*timelines) == found_in(rank)
    (file,) = folder.glob("*/device_0/timeline/msprof_0_2_2.json")
    rank = report(file)
    assert (rank["rank"], round(rank["exposed_communication_us"])) == (0, 9303)
    assert [each["type"] for each in rank["collectives"]] == ["AllReduce"]
    assert ask("cluster", folder)["matched_runs"] == 6


def test_a_boards_summaries_of_two_iterations_make_one_recording(shared, tmp_path):
    (summary,) = shared.expected("910b-l2cache").glob("op_summary*")
    heading, *rows = summary.read_text().splitlines(keepends=True)
    folder = tmp_path / "PROF_board/device_0/summary"
    folder.mkdir(parents=True)
    for iteration, some in enumerate((rows[:1], rows[1:]), 1):
        (folder / f"op_summary_0_1_{iteration}.csv").write_text("".join([heading, *some]))
    assert report(tmp_path)["kernel_count"] == len(rows) > 1


def union_us(spans):
    total, until = 0, 0
    for start, end in sorted(spans):
        total += max(0, end - max(start, until))
        until = max(until, end)
    return total


def test_gpu_traces_give_the_time_of_their_kernels(shared):
    ranks = ask("report", shared.root / "exports/gpu")["ranks"]
    assert len(ranks) == 5
    for rank in ranks:
        with gzip.open(rank["path"]) as file:
            events = json.load(file)["traceEvents"]
        kernels = [
            (event["ts"], event["ts"] + event["dur"])
            for event in events
            if event.get("cat", "").lower() == "kernel" and not event["name"].startswith("nccl")
        ]
        assert rank["kernel_count"] == len(kernels)
        assert rank["computing_us"] == pytest.approx(union_us(kernels), rel=1e-3)


def test_a_databases_swapped_shapes_and_types_are_put_right(shared):
    query = "SELECT DISTINCT input_shapes, input_types FROM operators WHERE name = 'aten::addmm'"
    text, database = (
        ask("sql", results_of(shared, name), query + " ORDER BY 1")
        for name in ("train-2rank-text", "train-2rank-db")
    )
    assert text == database and database[0]["input_types"].startswith("float")


def test_every_real_collective_has_its_launch_and_operator(shared):
    query = "SELECT count(*) n, count(launch_ns) launches, count(operator) ops FROM collectives"
    rows = ask("sql", shared.root / "exports/train-2rank-text", query)
    assert rows == [{"rank": rank, "n": 4, "launches": 4, "ops": 4} for rank in (0, 1)]


@pytest.fixture
def results(shared, tmp_path):
    return writable_copy(results_of(shared, "train-2rank-text"), tmp_path / "results")


@pytest.mark.parametrize(
    ("removed", "witness"),
    [("trace_view.json", "table of step times"), ("step_trace_time.csv", "Overlap Analysis")],
)
def test_rows_that_are_gone_disagree_with_the_vendors_sums(removed, witness, results):
    (results / removed).unlink()
    npuprof("report", results)
    file = results / "kernel_details.csv"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:60]))
    assert f"but its {witness} states 8868." in npuprof("report", results, status=3).stderr


def test_a_csv_file_that_is_cut_in_a_row_is_damaged(results, tmp_path):
    whole = (results / "kernel_details.csv").read_bytes()
    file = tmp_path / "cut.csv"
    for length in (1200, 30_000, len(whole) - 100):
        file.write_bytes(whole[:length])
        done = npuprof("check", file, status=3)
        assert "is cut short in the middle of a row" in done.stdout
        rank = report(file, status=3)
        assert rank["kernel_count"] + rank["collective_count"] == whole[:length].count(b"\n") - 1
    file.write_bytes(whole.rstrip())
    assert ": sound" in npuprof("check", file).stdout
    (results / "api_statistic.csv").write_bytes((results / "api_statistic.csv").read_bytes()[:-30])
    assert "api_statistic.csv: is cut short" in npuprof("check", results, status=3).stdout


@pytest.mark.parametrize(("encoding", "status"), [("utf-16", 1), ("gbk", 3)])
def test_a_csv_file_that_is_not_utf8_says_so(encoding, status, results, tmp_path):
    text = (results / "kernel_details.csv").read_text().replace("Relu", "激活")
    (tmp_path / "saved.csv").write_text(text, encoding=encoding)
    assert "is not UTF-8" in npuprof("report", tmp_path / "saved.csv", status=status).stderr


@pytest.mark.parametrize("ending", ["", ",", ",\n"])
def test_a_timeline_needs_no_last_bracket(ending, shared, tmp_path):
    file = shutil.copy(shared.root / "exports/timeline-2024/trace_view.json", tmp_path / "a.json")
    file.chmod(0o644)
    file.write_text(file.read_text().rstrip().removesuffix("]") + ending)
    assert report(file)["kernel_count"] == 274
    file.write_text(file.read_text()[:-20])
    assert "is not valid JSON from byte" in npuprof("report", file, status=3).stderr


def forty_kernels():
    trace = GpuTrace()
    for index in range(40):
        trace.span("python_function", f"FRAME{index}_", 1000 + index * 110, 3)
        trace.kernel("gemm_kernel", 1000 + index * 110, 100)
    return trace


@pytest.mark.parametrize(
    "name", [b'load("a")(1): <module>', b"pkg\\cuda\\a.py", b"x = 1\n(1)", b'"}']
)
def test_a_name_that_is_not_escaped_costs_its_own_event(name, tmp_path):
    text = forty_kernels().text(base_comes_last=True).encode()
    (tmp_path / "a.json").write_bytes(text.replace(b"FRAME0_", name).replace(b"FRAME7_", name))
    query = "SELECT count(*) AS n, min(start_ns) AS first FROM kernels UNION ALL "
    query += "SELECT count(*), 0 FROM operators WHERE name LIKE 'FRAME%'"
    done = npuprof("sql", tmp_path / "a.json", query, "--json", status=3)
    assert json.loads(done.stdout) == [{"n": 40, "first": BASE_NS + 10**6}, {"n": 38, "first": 0}]
    assert "is not valid JSON in 2 events" in done.stderr


@pytest.mark.parametrize("base_comes_last", [False, True])
def test_times_count_from_the_traces_base(base_comes_last, tmp_path):
    file = forty_kernels().write(tmp_path / "a.json", base_comes_last=base_comes_last)
    assert report(file)["start_ns"] == BASE_NS + 10**6
