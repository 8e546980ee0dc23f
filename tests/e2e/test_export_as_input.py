"""Every command takes an export, and --steps and --time."""

import json
import shutil
from decimal import Decimal

import pytest
from helpers.asking import ask, report, results_of
from helpers.harness import Export, export, npuprof, read_csv, snapshot
from helpers.perfetto_reader import Trace
from helpers.simulated_scenarios import simulate
from helpers.viewer import viewing

QWEN_KERNELS, QWEN_STEPS = 3957, 3


def vendors_database(shared, name):
    return next(shared.expected(name).glob("*.db"))


def assert_cells_agree(ours, theirs, columns):
    for own, other in zip(ours, theirs, strict=True):
        for column in columns:
            try:
                expected = float(other[column])
            except ValueError:
                assert own[column] == other[column], column
            else:
                near = 1 if "Start Time" in column else 0.002
                assert float(own[column]) == pytest.approx(expected, abs=near, rel=0), column


@pytest.mark.parametrize("name", ["910b-level1", "910b-mix-aicpu", "910b-matmul"])
def test_the_vendors_database_gives_the_vendors_tables(name, shared, out):
    ours, theirs = export(vendors_database(shared, name), out), Export(shared.expected(name))
    ours.assert_well_formed()
    kernels = ours.rows("op_summary")
    only_in_csv = {"Task Wait Time(us)", "Context ID", "cube_utilization(%)"}
    columns = theirs.rows("op_summary")[0].keys() - only_in_csv
    # The database has no counters for a kernel that ran on no AI core.
    assert_cells_agree(
        *(
            [row for row in rows if row["Task Type"] != "AI_CPU"]
            for rows in (kernels, theirs.rows("op_summary"))
        ),
        columns,
    )
    assert len(kernels) == len(theirs.rows("op_summary"))
    for table, key in (("op_statistic", "OP Type"), ("api_statistic", "API Name")):
        if f"{table}.csv" not in theirs.files():
            continue
        own, other = (
            sorted(each.rows(table), key=lambda row: (row[key], row["Count"]))
            for each in (ours, theirs)
        )
        assert_cells_agree(own, other, other[0].keys() - {"Variance", "Time(us)", "Total Time(us)"})


def test_a_real_database_becomes_text_with_the_same_answers(shared, out):
    folder = shared.root / "exports/train-2rank-db"
    export(folder, out, "--format", "csv,json,perfetto")
    keys = (
        "rank",
        "kernel_count",
        "collective_count",
        "computing_us",
        "idle_us",
        "steps",
        "idle_us_by_cause",
        "modules",
    )
    theirs, ours = (
        [[rank[key] for key in keys] for rank in ask("report", each)["ranks"]]
        for each in (folder, out)
    )
    assert ours == theirs
    trace = Trace(Export(out / "rank0_ascend_pt").files()["trace_view.pftrace"].read_bytes())
    names = {each.name for each in trace.slices}
    assert {"aten::addmm", "Notify_Wait", "Computing", "ProfilerStep#50"} <= names
    assert len(trace.flows) > theirs[0][1] and trace.counters


def test_a_real_timeline_becomes_perfetto_with_all_its_slices(shared, out):
    file = results_of(shared, "train-2rank-text") / "trace_view.json"
    events = json.loads(file.read_bytes())
    trace = Trace(
        export(file, out, "--format", "perfetto").files()["trace_view.pftrace"].read_bytes()
    )
    durations = sorted(
        int(Decimal(str(each["dur"])) * 1000 + Decimal("0.5"))
        for each in events
        if each["ph"] == "X"
    )
    assert [each for each in sorted(each.end - each.start for each in trace.slices) if each] == [
        each for each in durations if each
    ]
    starts, ends = (
        {(each["cat"], str(each["id"])) for each in events if each["ph"] == phase} for phase in "sf"
    )
    assert len(trace.flows) == len(starts & ends)


def test_without_an_output_folder_it_writes_beside_the_export(shared, tmp_path):
    database = shutil.copy(vendors_database(shared, "910b-level1"), tmp_path / "sent.db")
    for _ in range(2):
        npuprof("export", database)
    assert len(Export(tmp_path / "sent_export").rows("op_summary")) == 510
    done = npuprof("report", tmp_path, "--json")
    assert len(json.loads(done.stdout)["ranks"]) == 1 and "was converted from" in done.stderr
    before = snapshot(tmp_path)
    assert "holds the export" in export(database, tmp_path, "--force", status=2).stderr
    assert (
        "only csv, json or perfetto"
        in npuprof("export", database, "--format", "db", status=2).stderr
    )
    assert snapshot(tmp_path) == before


@pytest.fixture(params=["torch folder", "capture", "database", "text"])
def qwen(request, shared):
    """It has no step marks."""
    return {
        "torch folder": shared.capture("910b-qwen").parent,
        "capture": shared.capture("910b-qwen"),
        "database": vendors_database(shared, "910b-qwen"),
        "text": shared.expected("910b-qwen").with_name("expected-torch"),
    }[request.param]


def test_inferred_steps_can_be_chosen(qwen, out):
    steps = report(qwen)["steps"]
    parts = [report(qwen, "--steps", step["step"]) for step in steps]
    assert [part["kernel_count"] for part in parts] == [QWEN_KERNELS // QWEN_STEPS] * QWEN_STEPS
    for step, part in zip(steps, parts, strict=True):
        (only,) = part["steps"]
        assert part["step_origin"] == "inferred"
        assert all(only[key] == step[key] for key in ("step", "start_ns", "computing_us"))
    files = export(qwen, out, "--steps", "2-3").files()
    rows = read_csv(files.get("kernel_details.csv") or files["op_summary.csv"])
    assert len(rows) == QWEN_KERNELS * 2 // QWEN_STEPS
    assert report(out)["part"] == "--steps 2-3"
    assert "it has 1 to 3" in npuprof("report", qwen, "--steps", 9, status=1).stderr
    assert ask("diff", qwen, qwen, "--steps", "1-2")["after"]["steps"] == 2


@pytest.mark.parametrize("flags", ["", "--framework pt", "--framework ms"])
def test_a_time_is_the_same_in_raw_data_and_in_exports(flags, tmp_path):
    job = tmp_path / "job"
    simulate(job, f"{flags} --ranks 4 --layers 2 --steps 4 --slow-rank 2")
    forms = [
        job,
        *(export(job, tmp_path / each, "--format", each).folder for each in ("db", "csv")),
    ]
    query = "SELECT count(*) AS n, min(start_ns) / 1000 AS us FROM kernels"
    whole = ask("sql", job, query)
    raw, *others = (ask("sql", each, query, "--time", "0.02-0.07") for each in forms)
    assert 0 < raw[0]["n"] < whole[0]["n"] and raw[0]["us"] > whole[0]["us"] + 18_000
    assert others == [raw, raw]
    for each in forms:
        answer = ask("cluster", each, "--steps", "2-4", "--cache", tmp_path / "cache")
        assert ([rank["step_count"] for rank in answer["ranks"]], answer["slow_ranks"]) == (
            [3] * 4,
            [2],
        )
        assert ask("cluster", each, "--cache", tmp_path / "cache")["ranks"][0]["step_count"] == 4


def test_sql_on_a_part_of_an_export_has_no_table_of_the_whole(shared):
    folder = shared.expected("910b-qwen")
    count = "SELECT count(*) AS n FROM {}"
    assert ask("sql", folder, count.format("op_summary"), "--steps", 2) == [
        {"n": QWEN_KERNELS // QWEN_STEPS}
    ]
    assert (
        ask("sql", folder, "SELECT sum(Count) AS n FROM op_statistic", "--steps", 2)[0]["n"]
        == QWEN_KERNELS // QWEN_STEPS
    )
    assert (
        "no such table"
        in npuprof("sql", folder, count.format("TASK"), "--steps", 2, status=2).stderr
    )


@pytest.mark.parametrize("name", ["train-2rank-text", "train-2rank-db"])
def test_the_viewer_has_a_real_exports_layers_and_arrows(name, shared):
    with viewing(shared.root / "exports" / name) as viewer:
        groups = {group["name"] for group in viewer.outline()["groups"]}
        (chain,) = viewer.find(
            "hcom_allReduce__"
            + ask("sql", results_of(shared, name), "SELECT name FROM collectives")[0]["name"].split(
                "__"
            )[1]
        )["chains"]
    assert groups >= {"Python", "Python calls", "CANN", "Overlap Analysis", "HBM", "LLC", "NPU MEM"}
    assert chain["op"] and chain["launch"] and chain["work"]
