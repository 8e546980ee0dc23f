"""Options, where files go, and what is printed."""

import json
import os
import pty
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from helpers import scenarios
from helpers.harness import (
    MANIFEST,
    Export,
    binary,
    export,
    npuprof,
    plain_name,
    read_json,
    snapshot,
)
from helpers.scenarios import CAPTURE_NAME

SUMMARIES = {"op_summary.csv", "op_statistic.csv", "task_time.csv", "api_statistic.csv"}
DEFAULT_FILES = SUMMARIES | {"msprof.json", "msprof.db"}
ALL_FORMATS = ("--format", "csv,json,db,perfetto")


def write_one_kernel(folder, name):
    builder = scenarios.Capture()
    builder.kernel(name)
    return builder.write(folder)


def kernel_names(folder):
    return Export(folder).column("op_summary", "Op Name")


def test_files_go_to_the_vendors_places_and_raw_data_stays(capture):
    before = snapshot(capture)
    printed = npuprof("export", capture).stdout.splitlines()
    after = snapshot(capture)
    assert Export(capture).files()["msprof.db"].parent == capture
    summaries = Export(capture / "mindstudio_profiler_output")
    assert summaries.files().keys() == DEFAULT_FILES - {"msprof.db"}
    assert {name: after[name] for name in before} == before
    added = [name for name in after.keys() - before.keys() if not name.endswith(MANIFEST)]
    assert sorted(printed) == sorted(str(capture / name) for name in added)


def test_output_option_leaves_the_input_alone(capture, out):
    before = snapshot(capture.parent)
    ours = export(capture.parent, out / "new" / "folder")
    assert ours.files().keys() == DEFAULT_FILES
    assert ours.stderr == ""
    assert snapshot(capture.parent) == before


def test_several_captures_are_each_exported_in_place(tmp_path):
    folders = {name: write_one_kernel(tmp_path / name / "PROF_1", name) for name in ("a", "b/c")}
    npuprof("export", tmp_path)
    for name, folder in folders.items():
        assert kernel_names(folder / "mindstudio_profiler_output") == [name]


def test_several_captures_get_a_folder_each_even_with_one_name(tmp_path, out):
    for path in ("rank0/PROF_same", "rank1/PROF_same", "rank1/PROF_other"):
        write_one_kernel(tmp_path / "runs" / path, path)
    export(tmp_path / "runs", out)
    found = {str(p.parent.relative_to(out)): kernel_names(p.parent) for p in out.rglob("*.db")}
    assert found == {
        "rank0/PROF_same": ["rank0/PROF_same"],
        "rank1/PROF_same": ["rank1/PROF_same"],
        "PROF_other": ["rank1/PROF_other"],
    }


def test_an_unreadable_capture_does_not_stop_the_others(tmp_path, out):
    write_one_kernel(tmp_path / "runs/PROF_b", "sound")
    (tmp_path / "runs/PROF_a/host").mkdir(parents=True)
    assert "PROF_a/host/info.json: is missing" in export(tmp_path / "runs", out, status=3).stderr
    assert kernel_names(out / "PROF_b") == ["sound"]


def test_a_capture_is_recognised_by_content(tmp_path, out):
    export(write_one_kernel(tmp_path / "renamed", "kernel"), out)
    assert kernel_names(out) == ["kernel"]


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        ("--format csv", SUMMARIES),
        ("--format json,db", {"msprof.json", "msprof.db"}),
        ("--format perfetto", {"msprof.pftrace"}),
        ("--only op_summary,op_statistic", {"op_summary.csv", "op_statistic.csv"}),
        ("--only task_time --format csv", {"task_time.csv"}),
        ("--only msprof", {"msprof.json"}),
    ],
)
def test_a_selection_writes_the_same_files_as_a_full_export(flags, files, capture, tmp_path, out):
    everything = export(capture, tmp_path / "all", *ALL_FORMATS).contents()
    assert export(capture, out, *flags.split()).contents() == {n: everything[n] for n in files}


def test_only_selects_layers_and_database_tables(capture, out):
    ours = export(capture, out, "--only", "api")
    assert {e["args"]["name"] for e in ours.events() if e["name"] == "process_name"} == {"CANN"}
    tables = {name for (name,) in ours.query("SELECT name FROM sqlite_master")}
    assert "CANN_API" in tables
    assert not tables & {"TASK", "COMPUTE_TASK_INFO", "TASK_PMU_INFO"}


def test_asking_for_data_that_was_not_recorded_says_so(capture, out):
    ours = export(capture, out, "--only", "l2_cache")
    assert ours.files() == {}
    assert "has none of the data asked for" in ours.stderr


def test_json_summaries_hold_what_the_csv_files_hold(capture, tmp_path, out):
    tables = export(capture, tmp_path / "csv", "--format", "csv")
    documents = export(capture, out, "--format", "csv", "--summary-format", "json").files()
    assert documents.keys() == {name.replace(".csv", ".json") for name in SUMMARIES}
    for name, path in documents.items():
        for item, row in zip(read_json(path), tables.rows(name.removesuffix(".json")), strict=True):
            del row["Device_id"]
            assert list(item) == list(row)
            for key, value in item.items():
                assert value == type(value)(row[key]), (name, key)


def test_bytes_do_not_depend_on_the_thread_count(long_capture, out):
    one, two, seven = (export(long_capture, out / j, "-j", j, *ALL_FORMATS) for j in "127")
    assert one.column("op_summary", "Op Name") == [f"kernel_{n}" for n in range(9000)]
    one.assert_well_formed()
    expected = one.contents()
    for other in (two.contents(), seven.contents()):
        assert other.keys() == expected.keys()
        assert [name for name in expected if other[name] != expected[name]] == []


def test_a_forced_export_replaces_the_firsts_files_and_no_others(capture, tmp_path, out):
    for path in export(capture, out).files().values():
        path.rename(out / f"{plain_name(path).split('.')[0]}_20200101000000{path.suffix}")
    for stale in ("op_summary_slice_3_20200101000000.csv", "l2_cache_20200101000000.csv"):
        (out / stale).write_text("Device_id,Op Name\n0,stale\n")
    own = {"notes.txt", "op_summary_mine.csv", "op_summary_20200101000000.csv.bak"}
    for name in own:
        (out / name).write_text("mine")
    export(write_one_kernel(tmp_path / CAPTURE_NAME, "second"), out, "--force")
    assert Export(out).files().keys() == DEFAULT_FILES | {
        name.replace("_20200101000000", "") for name in own
    }
    assert kernel_names(out) == ["second"]
    assert {path.name for path in out.glob("*_20200101000000*")} <= own


def test_check_describes_a_sound_capture_and_writes_nothing(capture):
    before = snapshot(capture)
    text = npuprof("check", capture).stdout
    for fact in (f"{capture}: sound", "Ascend910B", "process 4242", "18 API calls", "8 kernels"):
        assert fact in text
    assert "--l2=on" in text
    (report,) = json.loads(npuprof("check", capture, "--json").stdout)["captures"]
    assert (report["status"], report["damage"], report["api_calls"]) == ("sound", [], 18)
    assert report["devices"] == [
        {"id": 0, "tasks": 13, "kernels": 8, "collectives": 0, "models": []}
    ]
    logs = next(source for source in report["sources"] if source["name"] == "stars_soc.data")
    assert (logs["records"], logs["bytes"], logs["slices"]) == (26, 26 * 64, 1)
    assert snapshot(capture) == before


def test_check_reports_damage(capture):
    damaged = "device_0/data/stars_soc.data.0.slice_0"
    os.truncate(capture / damaged, 100)
    text = npuprof("check", capture, status=3).stdout
    assert damaged in text
    assert "100 of its 1664 bytes" in text
    (report,) = json.loads(npuprof("check", capture, "--json", status=3).stdout)["captures"]
    assert report["status"] == "damaged"
    assert [finding["path"] for finding in report["damage"]] == [damaged]


def test_tables_lists_keys_that_export_accepts(capture, out):
    entries = {entry["key"]: entry for entry in json.loads(npuprof("tables", "--json").stdout)}
    assert {
        "op_summary",
        "op_statistic",
        "task_time",
        "api_statistic",
        "l2_cache",
    } <= entries.keys()
    first_words = {line.split()[0] for line in npuprof("tables").stdout.splitlines() if line}
    assert entries.keys() <= first_words
    ours = export(capture, out, "--only", ",".join(entries))
    for key in (name.removesuffix(".csv") for name in SUMMARIES):
        listed = entries[key]["summary"]["columns"]
        assert list(ours.rows(key)[0])[: len(listed)] == listed


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ("", "command"),
        ("frobnicate", "frobnicate"),
        ("export", "PATH"),
        ("check", "PATH"),
        ("export . --frobnicate", "--frobnicate"),
        ("export . --format xml", "xml"),
        ("export . --only op_sumary", "op_sumary"),
        ("export . --summary-format yaml", "yaml"),
        ("export . -j 0", "--jobs"),
        ("export . -j many", "--jobs"),
        ("export . --only op_summary --format db", "nothing to write"),
    ],
)
def test_wrong_usage_exits_2_and_names_the_culprit(arguments, culprit, capture):
    before = snapshot(capture)
    result = npuprof(*arguments.split(), status=2, cwd=capture)
    assert culprit in result.stdout + result.stderr
    assert snapshot(capture) == before


@pytest.mark.parametrize("command", ["export", "check", "tables"])
def test_help_describes_each_command(command):
    assert command in npuprof("--help").stdout
    assert f"npuprof {command}" in npuprof(command, "--help").stdout


def stderr_of_slow_export(capture, out, open_channel):
    """Exports while keeping the process stopped most of the time, so that the work is long."""
    reader, writer = open_channel()
    command = [binary(), "export", capture, "-o", out, "-j", "1", *ALL_FORMATS]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=writer) as process:
        os.close(writer)
        for _ in range(3000):
            time.sleep(0.001)
            process.send_signal(signal.SIGSTOP)
            has_begun_writing = out.exists()
            time.sleep(0.4 if has_begun_writing else 0)
            process.send_signal(signal.SIGCONT)
            if has_begun_writing or process.poll() is not None:
                break
        text = b""
        with suppress(OSError):  # A terminal ends with EIO.
            while part := os.read(reader, 4096):
                text += part
    os.close(reader)
    assert process.returncode == 0
    return text.decode()


def test_progress_shows_only_on_a_terminal(long_capture, out):
    assert stderr_of_slow_export(long_capture, out, os.pipe) == ""
    for _ in range(10):  # On a busy machine, the export may end before it can be stopped.
        shutil.rmtree(out)
        if "Writing" in (text := stderr_of_slow_export(long_capture, out, pty.openpty)):
            break
    assert "\rWriting [" in text
    assert text.endswith("\r\x1b[K")


def test_a_mistyped_command_is_named():
    assert 'there is no command "reprot"' in npuprof("reprot", "run", status=2).stderr
