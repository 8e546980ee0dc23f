"""tools/compare, on the vendor's results with one value changed. Other tests rely on it to fail."""

import sqlite3
from contextlib import closing

import pytest
from helpers.harness import Export, run_tool, writable_copy

CAPTURE = "910b-l2cache"


@pytest.fixture
def copy(shared, out):
    return Export(writable_copy(shared.expected(CAPTURE), out))


@pytest.fixture
def compare(shared, copy):
    return lambda *arguments, status: run_tool(
        "compare", shared.expected(CAPTURE), copy.folder, *arguments, status=status
    )


def replace_first(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_a_copy_matches(copy, compare):
    count = len(copy.files())
    assert compare(status=0).endswith(f"{count} of {count} files match\n")


@pytest.mark.parametrize(("change", "status"), [(0.001, 0), (0.002, 1)])
def test_a_decimal_may_differ_only_in_its_last_digit(change, status, copy, compare):
    duration = copy.column("op_summary", "Task Duration(us)")[0]
    changed = f"{float(duration) + change:.3f}"
    replace_first(copy.files()["op_summary.csv"], f",{duration},", f",{changed},")
    assert ("Task Duration(us)" in compare(status=status)) == bool(status)


def test_a_renamed_column_differs(copy, compare):
    replace_first(copy.files()["op_summary.csv"], "Block Num", "Block Dim")
    assert "header: columns" in compare(status=1)


def test_a_changed_event_differs(copy, compare):
    replace_first(copy.files()["msprof.json"], '"Task Type"', '"Task Kind"')
    assert "args/Task Kind" in compare(status=1)


def test_a_changed_database_cell_differs_unless_it_is_skipped(copy, compare):
    execute(copy.files()["msprof.db"], "UPDATE TASK SET endNs = endNs + 2 WHERE rowid = 1")
    assert "TASK: endNs" in compare(status=1)
    compare("--skip", "msprof.db:endNs", status=0)
    compare("*.csv", status=0)


def test_string_ids_are_compared_by_their_text(copy, compare):
    execute(
        copy.files()["msprof.db"],
        "INSERT INTO STRING_IDS SELECT id + 100000, value FROM STRING_IDS;"
        "UPDATE CANN_API SET name = name + 100000",
    )
    compare(status=0)
    execute(copy.files()["msprof.db"], "UPDATE STRING_IDS SET value = 'other' WHERE id >= 100000")
    assert "CANN_API: name" in compare(status=1)


def test_a_missing_row_or_file_differs(copy, compare):
    path = copy.files()["task_time.csv"]
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert "rows, expected" in compare(status=1)
    path.unlink()
    assert "missing" in compare(status=1)


def test_comparing_no_file_is_a_failure(compare):
    assert compare("no_such_table*", status=1) == "0 of 0 files match\n"
