"""What each released version stored opens whole. The expected values come from the files."""

import json
import sqlite3
from contextlib import closing

import pytest
from helpers.harness import Export, export, npuprof, read_csv, snapshot, writable_copy

KERNELS_OF_A_RANK = 68
ALL_WORK = "SELECT duration_us FROM kernels UNION ALL SELECT duration_us FROM collectives"
EXPORTS = {"capture-export": 1, "mindspore-export": 1, "torch-export": 2}


@pytest.fixture
def released(shared):
    return shared.root / "released/2f0fb33"


def query(path, sql):
    return json.loads(npuprof("sql", path, sql, "--json").stdout)


def test_every_sample_has_a_test(shared):
    samples = {str(path.relative_to(shared.root)) for path in shared.root.glob("released/*/*")}
    assert samples == {f"released/2f0fb33/{name}" for name in [*EXPORTS, "recording"]}


@pytest.mark.parametrize("without", ["nothing", "*.db", "*.csv"])
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_has_all_its_ranks_and_kernels(name, without, released, tmp_path):
    folder = writable_copy(released / name, tmp_path / name)
    tables = sorted([*folder.rglob("kernel_details.csv"), *folder.rglob("op_summary_*.csv")])
    expected = []
    for rows in map(read_csv, tables):
        durations = [float(row.get("Duration(us)") or row["Task Duration(us)"]) for row in rows]
        expected.append(pytest.approx(sum(durations), abs=0.1))
    for path in list(folder.rglob(without)):
        path.unlink()
    result = npuprof("report", folder, "--json")
    ranks = json.loads(result.stdout)["ranks"]
    assert result.stderr == ""
    assert [(rank["rank"], rank["kernel_count"], rank["part"]) for rank in ranks] == [
        (rank, KERNELS_OF_A_RANK, None) for rank in range(EXPORTS[name])
    ]
    sums = query(folder, f"SELECT sum(duration_us) AS us FROM ({ALL_WORK})")
    assert [row["us"] for row in sums] == expected


@pytest.mark.parametrize("name", EXPORTS)
def test_an_exports_calls_and_collectives_are_all_there(name, released):
    stored = []
    for file in sorted((released / name).rglob("*.db")):
        if file.name != "analysis.db":
            with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
                stored.append(database.execute("SELECT count(*) FROM CANN_API").fetchone()[0])
    assert [row["n"] for row in query(released / name, "SELECT count(*) AS n FROM calls")] == stored


def test_the_ranks_of_an_export_still_make_a_cluster(released):
    answer = json.loads(npuprof("cluster", released / "torch-export", "--json").stdout)
    assert [rank["rank"] for rank in answer["ranks"]] == [0, 1]


def test_a_recording_has_its_marks_and_samples(released, out):
    ours = export(released / "recording", out)
    assert len(ours.rows("msprof_tx")) == 20
    assert ours.rows("host_cpu_usage") and ours.rows("host_mem_usage")
    assert "damage" not in ours.stderr


def test_an_export_is_safe_from_that_of_another_capture(released, capture, tmp_path):
    folder = writable_copy(released / "capture-export", tmp_path / "results")
    before = snapshot(folder)
    export(capture, folder, status=1)
    assert snapshot(folder) == before and Export(folder).rows("op_summary")
