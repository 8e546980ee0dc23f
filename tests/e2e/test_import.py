"""Exports without raw data: in each form, as people save them, and damaged."""

import csv
import gzip
import json
import shutil

import pytest
from helpers.asking import START_US, ask, in_a_row, report, results_of, split_of, write_kernels
from helpers.harness import export, npuprof, writable_copy
from helpers.simulated_scenarios import simulate


def gzipped(path, destination):
    destination.write_bytes(gzip.compress(path.read_bytes(), 1))
    return destination


def essence(rank):
    counts = {each["type"]: each["count"] for each in rank["kernels_by_type"]}
    return rank["kernel_count"], rank["collective_count"], rank["step_count"], sum(counts.values())


@pytest.mark.parametrize("name", ["910b-qwen", "910b-mix-aicpu", "310b-level1"])
@pytest.mark.parametrize("pattern", ["op_summary_*.csv", "msprof_*.json", "msprof_*.db"])
def test_each_of_the_vendors_files_gives_what_raw_data_gives(name, pattern, shared, tmp_path):
    raw = report(shared.capture(name))
    file = next(shared.expected(name).glob(pattern))
    for path in (file, gzipped(file, tmp_path / f"it's 我的%20?{file.suffix}.gz")):
        rank = report(path)
        assert essence(rank)[:3] == essence(raw)[:3]
        assert split_of(rank) == pytest.approx(split_of(raw), rel=1e-3, abs=0.01)


@pytest.mark.parametrize("formats", ["csv", "json", "db", "csv,json"])
def test_our_own_export_gives_what_its_raw_data_gives(formats, tmp_path, out):
    simulate(tmp_path / "job", "--framework pt --layers 2")
    folder = min((tmp_path / "job").glob("*_ascend_pt"))
    export(folder, out, "--format", formats)
    rank, raw = report(out), report(folder)
    assert essence(rank) == essence(raw)
    for step, expected in zip(rank["steps"], raw["steps"], strict=True):
        assert split_of(step) == pytest.approx(split_of(expected), abs=0.1)
    if formats in ("db", "csv,json"):
        assert rank["memory"]["peak_bytes"] == raw["memory"]["peak_bytes"]
        assert [each["kind"] for each in rank["findings"]] == [e["kind"] for e in raw["findings"]]


def test_an_export_stands_in_for_raw_data_that_was_cleared(tmp_path):
    simulate(tmp_path, "--framework pt --ranks 1 --layers 1")
    before = report(tmp_path)
    npuprof("export", tmp_path)
    shutil.rmtree(next(tmp_path.glob("*/FRAMEWORK")))
    assert report(tmp_path)["memory"]["peak_bytes"] == before["memory"]["peak_bytes"]


def test_a_job_may_have_raw_and_exported_ranks(tmp_path):
    simulate(tmp_path, "--framework pt --layers 1")
    before = ask("cluster", tmp_path)
    npuprof("export", tmp_path, "--ranks", "1")
    npuprof("export", tmp_path, "--ranks", "0", "-o", tmp_path / "loose")
    for raw in next(tmp_path.glob("*/profiler_info_1.json")).parent.glob("[FP]R*"):
        shutil.rmtree(raw)
    result = npuprof("cluster", tmp_path, "--json")
    after = json.loads(result.stdout)
    assert result.stderr.count("\n") == 1 and "loose/" in result.stderr
    assert after["matched_runs"] == before["matched_runs"] > 0
    assert list(map(split_of, after["ranks"])) == list(map(split_of, before["ranks"]))


def with_decimal_commas(rows):
    return [[cell.replace(".", ",") if cell[:1].isdigit() else cell for cell in r] for r in rows]


def with_thousands(gap, mark):
    def spell(cell):
        whole, point, decimals = cell.strip().partition(".")
        if not point or not (whole + decimals).isdigit():
            return cell
        return f"{int(whole):,}".replace(",", gap) + mark + decimals

    return lambda rows: [list(map(spell, row)) for row in rows]


SAVED_FORMS = {
    "thousands": (with_thousands(",", "."), ",", "utf-8"),
    "German thousands": (with_thousands(".", ","), ";", "utf-8"),
    "French thousands": (with_thousands("\u202f", ","), ";", "utf-8"),
    "commas in one column": (
        lambda rows: [[*row[:9], *with_decimal_commas([row[9:10]])[0], *row[10:]] for row in rows],
        ";",
        "utf-8",
    ),
    "wide brackets": (
        lambda rows: [[cell.translate({40: 0xFF08, 41: 0xFF09}) for cell in rows[0]], *rows[1:]],
        ",",
        "utf-8",
    ),
    "line break": (
        lambda rows: [[*row, "a\nnote" if at else "Notes"] for at, row in enumerate(rows)],
        ",",
        "utf-8",
    ),
    "semicolons": (with_decimal_commas, ";", "utf-8"),
    "tabs": (list, "\t", "utf-8"),
    "bom": (list, ",", "utf-8-sig"),
    "capitals": (
        lambda rows: [[cell.upper().replace("_", " ") for cell in rows[0]], *rows[1:]],
        ",",
        "utf-8",
    ),
    "title": (lambda rows: [["Kernels, rank 0"] + [""] * 45, [], *rows], ",", "utf-8"),
    "empty rows": (lambda rows: [r for row in rows for r in (row, [""] * 46, [])], ",", "utf-8"),
    "sorted": (lambda rows: [rows[0], *sorted(rows[1:], key=lambda row: row[4])], ",", "utf-8"),
}


def save_again(original, path, form):
    change, separator, encoding = SAVED_FORMS[form]
    with original.open(newline="") as source:
        rows = change(list(csv.reader(source)))
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows(rows)


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize(
    "stems", [("kernel_details", "memory_record", "operator_memory"), ("step_trace_time",)]
)
def test_saved_tables_give_the_same_memory_steps_and_sums(form, stems, shared, tmp_path):
    for side in ("original", "saved"):
        (tmp_path / side).mkdir()
    for stem in stems:
        original = results_of(shared, "train-2rank-text") / f"{stem}.csv"
        shutil.copy(original, tmp_path / "original")
        save_again(original, tmp_path / "saved" / original.name, form)
    saved, original = (report(tmp_path / side) | {"path": ""} for side in ("saved", "original"))
    assert saved == original
    if len(stems) == 1 and form != "capitals":
        query = "SELECT sum(Computing) FROM step_trace_time"
        assert "8868.24" in npuprof("sql", tmp_path / "saved", query).stdout


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("APP,1.73641E+15,,5", "times that a spreadsheet has rounded, such as 1.73641E+15"),
        (f"APP,{START_US},,#VALUE!", 'first "#VALUE!" in the column "Total Reserved(MB)"'),
        (f'APP,{START_US},,"1,234"', "has the number 1,234, and no other number tells"),
    ],
)
def test_an_unreadable_size_or_time_is_named(row, cause, tmp_path):
    write_kernels(tmp_path, in_a_row([[("a", 10)]]))
    table = next(tmp_path.glob("*/ASCEND*")) / "memory_record.csv"
    table.write_text(f"Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB)\n{row}\n")
    message = npuprof("report", tmp_path, status=3).stderr
    assert f"{table}: " in message and cause in message


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_csv_that_a_spreadsheet_saved_reads_as_the_original(form, shared, tmp_path):
    original = results_of(shared, "train-2rank-text") / "kernel_details.csv"
    save_again(original, tmp_path / "saved.CSV", form)
    assert report(tmp_path / "saved.CSV") | {"path": ""} == report(original) | {"path": ""}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "Name,Start Time(us),Duration(us)\nx,1.73641E+15,5\n", "spreadsheet has rounded"),
        ("a.csv", "Name,Duration(us)\nx,5\n", 'no column "Start Time(us)"'),
        ("a.csv", "", "no row of headings"),
        ("a.json", "[" * 1000, "deeper than the limit"),
        ("a.json", '{"some": "settings"}', "no events"),
        ("a.json.gz", "\x1f\x8b\x08 and so on and on", "gzip"),
        ("a.db", "no database, though long enough to be one" * 10, "not a database"),
        ("a.txt", "", "is not a .db, .json or .csv file"),
    ],
)
def test_a_useless_file_is_named_with_the_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    message = npuprof("report", tmp_path / name, status=1).stderr
    assert f"{tmp_path / name}: " in message and cause in message


def test_one_damaged_file_costs_only_itself(shared, tmp_path):
    job = writable_copy(shared.root / "exports/train-2rank-text", tmp_path / "job")
    whole = ask("report", job)["ranks"]
    timeline = next(job.glob("rank0*/*/trace_view.json"))
    timeline.write_bytes(timeline.read_bytes()[:-5000])
    next(job.glob("rank1*/*/kernel_details.csv")).write_text("lost")
    result = npuprof("report", job, "--json", status=3)
    assert f"{timeline}: is not valid JSON from byte" in result.stderr
    assert "kernel_details.csv: has no row of headings" in result.stderr
    for rank, expected in zip(json.loads(result.stdout)["ranks"], whole, strict=True):
        assert split_of(rank) == pytest.approx(split_of(expected), rel=1e-4)


def test_an_event_at_time_zero_does_not_become_idle_time(tmp_path):
    rows = [(1, "stray", -START_US, 5), *in_a_row([[("a", 10), ("b", 10), ("c", 10)]])]
    result = npuprof("report", write_kernels(tmp_path, rows), "--json", status=3)
    assert "1 event at an impossible time" in result.stderr
    assert split_of(json.loads(result.stdout)["ranks"][0]) == [30, 0, 0]


def test_slices_and_devices_of_an_export(tmp_path):
    heading = "Device_id,Op Name,Task Start Time(us),Task Duration(us)\n"
    (tmp_path / "op_summary_20240101000000.csv").write_text(f"{heading}0,stale,{START_US},999\n")
    for number in range(11):
        rows = f"{number % 2 + 4},k,{START_US + 10 * number},7\n"
        (tmp_path / f"op_summary_slice_{number}_20250101000000.csv").write_text(heading + rows)
    ranks = ask("report", tmp_path)["ranks"]
    assert [(rank["rank"], rank["computing_us"]) for rank in ranks] == [(4, 42), (5, 35)]
