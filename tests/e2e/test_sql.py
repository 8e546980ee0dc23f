"""`npuprof sql`, against SQLite on the vendor's own files."""

import csv
import io

import pytest
from helpers.asking import ask, in_a_row, results_of, write_kernels
from helpers.harness import Export, npuprof, read_csv, snapshot, writable_copy


def rows_of(path, query):
    return [tuple(row.values()) for row in ask("sql", path, query)]


def test_a_join_over_raw_data_gives_what_the_vendors_database_gives(shared):
    query = """SELECT s.value, count(*), sum(t.endNs - t.startNs) / 1000 / count(*) FROM TASK t
               JOIN COMPUTE_TASK_INFO c USING (globalTaskId) JOIN STRING_IDS s ON s.id = c.name
               JOIN CANN_API a USING (connectionId) GROUP BY 1 ORDER BY 1"""
    expected = Export(shared.expected("910b-qwen")).query(query)
    assert len(expected) == 28 and rows_of(shared.root / "captures/910b-qwen", query) == expected


@pytest.mark.parametrize("part", ["capture", "expected"])
def test_summaries_have_the_vendors_columns(part, shared):
    path = getattr(shared, part)("910b-level1")
    rows = Export(shared.expected("910b-level1")).rows("op_summary")
    query = 'SELECT count(*), sum("Task Duration(us)"), count("Context ID") FROM op_summary'
    total = sum(float(row["Task Duration(us)"]) for row in rows)
    contexts = sum(row["Context ID"] != "N/A" for row in rows)
    assert rows_of(path, query) == [(len(rows), pytest.approx(total), contexts)]


def test_every_listed_table_can_be_read(shared):
    for path in (shared.root / "captures/910b-qwen", results_of(shared, "train-2rank-db").parent):
        names = [name for (name,) in rows_of(path, "SELECT * FROM tables")]
        assert {"kernels", "steps", "TASK", "STRING_IDS"} <= set(names)
        counts = " + ".join(f'(SELECT count(*) FROM "{name}")' for name in names)
        assert rows_of(path, f"SELECT {counts}")[0][0] > 10_000


def test_each_rank_gives_its_rows(shared):
    query = "SELECT step, count(*) FROM kernels WHERE type = 'TransData'"
    assert rows_of(shared.root / "exports/train-2rank-db", query) == [(0, "50", 57), (1, "50", 57)]
    path = shared.root / "exports/train-4rank-partial"
    result = npuprof(
        "sql", path, "SELECT count(*) AS n FROM kernel_details", "--format=csv", status=3
    )
    counts = [
        len(read_csv(results_of(shared, path.name, r) / "kernel_details.csv")) for r in (0, 2)
    ]
    assert result.stdout == f"rank,n\n0,{counts[0]}\n2,{counts[1]}\n"
    assert "rank_1_ascend_pt: SQL: no such table" in result.stderr


def test_the_three_forms(tmp_path):
    folder = write_kernels(tmp_path, in_a_row([[('=1+"x",', 5), ("b", 12)]]))
    query = "SELECT name, duration_us, launch_ns FROM kernels"
    assert npuprof("sql", folder, query).stdout.splitlines() == [
        "name     duration_us  launch_ns",
        '=1+"x",            5',
        "b                 12",
    ]
    printed = npuprof("sql", folder, query, "--format", "CSV").stdout
    assert list(csv.reader(io.StringIO(printed)))[1] == ['\'=1+"x",', "5", ""]
    assert ask("sql", folder, query)[1] == {"name": "b", "duration_us": 12, "launch_ns": None}
    assert ask("sql", folder, query + " WHERE 0") == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM TASK", "only read"),
        ("VACUUM INTO 'copy.db'", "only read"),
        ("ATTACH 'other.db' AS other", "not authorized"),
        ("SELECT 1; SELECT 2", "one statement"),
        ('SELECT "nmae" FROM kernels', "no such column: nmae"),
        ("SELECT * FROM absent", "SELECT * FROM tables"),
        (" ", "empty"),
    ],
)
def test_a_bad_query_is_refused_and_changes_nothing(query, cause, shared, tmp_path):
    rank = writable_copy(results_of(shared, "train-2rank-db").parent, tmp_path / "rank")
    before = snapshot(tmp_path)
    assert cause in npuprof("sql", rank, query, status=2, cwd=tmp_path).stderr
    assert snapshot(tmp_path) == before


def test_an_unreadable_table_is_the_files_fault_and_not_the_querys(tmp_path):
    (tmp_path / "op_summary.csv").write_text("")
    message = npuprof("sql", tmp_path, "SELECT * FROM op_summary", status=1).stderr
    assert "op_summary.csv: has no row of headings" in message
