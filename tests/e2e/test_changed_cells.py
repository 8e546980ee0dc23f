"""What a test says when a recorded digest no longer holds."""

import pytest
from helpers.changed_cells import REFERENCE, assert_digests, describe_changes
from helpers.digests import digest_export
from helpers.harness import binary, export


def test_a_failed_digest_names_the_cell(capture, tmp_path, out, monkeypatch):
    ours = export(capture, out)
    recorded = digest_export(ours, [])
    name = ours.column("op_summary", "Op Name")[1]
    path = ours.files()["op_summary.csv"]
    lines = path.read_text().splitlines(keepends=True)
    lines[2] = lines[2].replace(name, "other", 1)
    path.write_text("".join(lines))

    def failure():
        with pytest.raises(AssertionError) as error:
            assert_digests(ours, recorded, [], lambda: export(capture, tmp_path / "again"))
        return str(error.value).splitlines()

    monkeypatch.delenv(REFERENCE, raising=False)
    heading, advice = failure()
    assert heading.startswith("op_summary.csv: recorded") and REFERENCE in advice
    monkeypatch.setenv(REFERENCE, str(binary()))
    assert failure()[2:] == [f"  row 2, Op Name: '{name}' became 'other'"]


def test_rows_are_paired_by_likeness_in_any_order():
    a, b, c = ({"id": n, "time": 10 * n} for n in (1, 2, 3))
    assert describe_changes([a, b, c], [c | {"time": 31}, a])[1:] == [
        "row 1, time: 30 became 31",
        f"old row 2 is gone: {b}",
    ]
    assert describe_changes([a], [a, a])[1:] == [f"row 2 is new: {a}"]
    assert "another order" in describe_changes([a, b], [b, a])[0]
