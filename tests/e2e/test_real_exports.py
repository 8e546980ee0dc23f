"""Names, types and units, against the vendor's results of real training runs.

Those runs have no raw data, and an older release of the vendor's tools exported them, so the
comparison is with a simulated job, and allows for what newer releases have added or renamed.
"""

import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from helpers.harness import export, read_csv, read_json
from helpers.simulated_scenarios import simulate

# The framework's analyser renames these as it copies op_summary into kernel_details.
KERNEL_DETAILS = {
    "Name": "Op Name",
    "Type": "OP Type",
    "Accelerator Core": "Task Type",
    "Start Time(us)": "Task Start Time(us)",
    "Duration(us)": "Task Duration(us)",
    "Wait Time(us)": "Task Wait Time(us)",
}
RENAMED_SINCE = {
    "Block Dim": "Block Num",
    "Mix Block Dim": "Mix Block Num",
    "mixBlockDim": "mixBlockNum",
    "HCCL": "Communication",
}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    truth = simulate(folder / "raw", "--ranks 4 --layers 1 --execution dynamic-graph")
    return export(truth["ranks"][0]["capture"], folder / "out")


@pytest.fixture
def real(shared):
    return lambda run, name: min((shared.root / "exports" / run).rglob(name))


def kind_of(value):
    if isinstance(value, dict):
        return {key: kind_of(each) for key, each in value.items() if key != "Size Distribution"}
    return "number" if isinstance(value, int | Decimal) else type(value).__name__


@pytest.mark.parametrize("table", ["op_statistic", "api_statistic"])
def test_statistics_have_the_real_columns(table, ours, real):
    theirs = read_csv(real("train-4rank-partial", f"{table}.csv"))
    assert list(ours.rows(table)[0]) == list(theirs[0])


def test_op_summary_has_the_real_columns_and_rows_of_collectives(ours, real):
    def collective(rows):
        return next(row for row in rows if row["Op Name"].startswith("hcom_allReduce"))

    names = KERNEL_DETAILS | RENAMED_SINCE
    theirs = collective(
        {names.get(name, name): cell for name, cell in row.items() if name != "Step Id"}
        for row in read_csv(real("train-4rank-partial", "kernel_details.csv"))
    )
    row = collective(ours.rows("op_summary"))
    assert [(name, cell == "N/A") for name, cell in row.items()] == [
        (name, cell == "N/A") for name, cell in theirs.items()
    ]
    assert row["Task Type"] == theirs["Task Type"]


def test_database_tables_have_the_real_columns_and_types(ours, real):
    address = real("train-2rank-db", "ascend_pytorch_profiler_0.db").as_uri() + "?immutable=1"
    columns = """SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
                 WHERE t.type = 'table'"""
    with closing(sqlite3.connect(address, uri=True)) as database:
        theirs = {(t, RENAMED_SINCE.get(c, c), kind) for t, c, kind in database.execute(columns)}
    have = set(ours.query(columns))
    tables = {table for table, *_ in have} & {table for table, *_ in theirs}
    assert {"COMMUNICATION_OP", "COMMUNICATION_TASK_INFO", "NPU_MEM", "NPU_OP_MEM"} < tables
    assert {column for column in theirs if column[0] in tables} - have == set()


def test_communication_has_the_real_members_and_units(ours, real):
    (step,) = read_json(real("train-2rank-text", "communication.json")).values()
    theirs = next(iter(step["collective"].values()))
    mine = next(iter(read_json(ours.files()["communication.json"]).values()))
    assert kind_of(mine) == kind_of(theirs)
    for collective in (mine, theirs):
        hccs = collective["Communication Bandwidth Info"]["HCCS"]
        bandwidth = Decimal(hccs["Transit Size(MB)"]) / hccs["Transit Time(ms)"]
        assert abs(hccs["Bandwidth(GB/s)"] - bandwidth) < 0.001 and 10 < bandwidth < 25
        assert 10**15 < collective["Communication Time Info"]["Start Timestamp(us)"] < 2 * 10**15


def test_the_matrix_has_the_real_members(ours, real):
    (step,) = read_json(real("train-2rank-text", "communication_matrix.json")).values()
    theirs = next(iter(step["collective"].values()))
    mine = next(iter(read_json(ours.files()["communication_matrix.json"]).values()))
    for link in ("0-0", "0-1"):
        del theirs[link]["Op Name"]  # The framework adds it.
        assert kind_of(mine[link]) == kind_of(theirs[link])
        assert mine[link]["Transport Type"] == theirs[link]["Transport Type"]


@pytest.mark.parametrize("layer", ["Communication", "NPU MEM"])
def test_timeline_events_have_the_real_arguments(layer, ours, real):
    def arguments(events):
        names = {e["pid"]: e["args"]["name"] for e in events if e.get("name") == "process_name"}
        pids = {pid for pid, name in names.items() if RENAMED_SINCE.get(name, name) == layer}
        shown = (e for e in events if e["pid"] in pids and e["ph"] in "XC")
        return {item for event in shown for item in kind_of(event["args"]).items()}

    theirs = arguments(read_json(real("train-2rank-text", "trace_view.json")))
    assert set() < theirs <= arguments(ours.events())
