"""No run destroys a result that it cannot make again, and a part never passes for a whole."""

import json
import random
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import pytest
from helpers.harness import (
    FRAMEWORK_OUTPUT,
    MANIFEST,
    Export,
    binary,
    export,
    npuprof,
    plain_name,
    read_csv,
    snapshot,
    writable_copy,
)
from helpers.simulated_scenarios import simulate

QWEN_KERNELS = 3957


def with_vendors_results(shared, name, tmp_path):
    capture = writable_copy(shared.capture(name), tmp_path / shared.capture(name).name)
    (capture / "mindstudio_profiler_output").mkdir()
    for file in shared.expected(name).iterdir():
        folder = capture if file.suffix == ".db" else capture / "mindstudio_profiler_output"
        shutil.copyfile(file, folder / file.name)
    return capture


def simulated(tmp_path, flags=""):
    """The capture of one rank, or the framework's folder around it."""
    capture = simulate(tmp_path, f"--layers 1 --steps 4 {flags}")["ranks"][0]["capture"]
    return capture.parent if "--framework" in flags else capture


def forget_that_they_are_ours(folder):
    """They then look like the vendor's results, or like those of the first release."""
    for manifest in list(folder.rglob(MANIFEST)):
        manifest.unlink()


def clear(folder, pattern):
    for path in list(folder.glob(pattern)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def refused(watched, *command):
    """Gives the message of a run that has to change nothing."""
    before = snapshot(watched)
    result = npuprof(*command, status=1)
    assert snapshot(watched) == before
    assert "-o DIR" in result.stderr and "--force" in result.stderr
    assert result.stdout == ""
    return result.stderr


def report(path, status=0):
    return json.loads(npuprof("report", path, "--json", status=status).stdout)["ranks"]


def kernel_count(path):
    (rank,) = report(path, status=(0, 3))
    return rank["kernel_count"]


def test_the_vendors_results_outlive_cleared_raw_data(shared, tmp_path):
    capture = with_vendors_results(shared, "910b-level1", tmp_path)
    clear(capture, "*/data")
    message = refused(capture, "export", capture)
    for file in shared.expected("910b-level1").iterdir():
        assert file.name in message
    refused(capture, "export", capture, "--format", "perfetto")
    assert kernel_count(capture) == 510


def test_force_lists_what_went(shared, tmp_path):
    capture = with_vendors_results(shared, "910b-level1", tmp_path)
    clear(capture, "device_0/data")
    lines = npuprof("export", capture, "--force", status=3).stderr.splitlines()
    removed = {line.rpartition("/")[2] for line in lines if line.startswith("npuprof: removed: ")}
    assert removed == {file.name for file in shared.expected("910b-level1").iterdir()}
    assert not removed & {path.name for path in capture.rglob("*")}


@pytest.mark.parametrize("name", ["910b-level1", "910b-l2cache", "910b-mix-aicpu", "310b-level1"])
def test_the_vendors_export_of_the_same_capture_is_replaced(name, shared, tmp_path):
    capture = with_vendors_results(shared, name, tmp_path)
    elsewhere = writable_copy(shared.expected(name), tmp_path / "elsewhere")
    theirs = {file.name for file in elsewhere.iterdir()}
    npuprof("export", capture)
    export(capture, elsewhere)
    for folder in (capture, elsewhere):
        assert not theirs & {path.name for path in folder.rglob("*")}
        assert Export(folder).files().keys() >= Export(shared.expected(name)).files().keys()


def test_torch_npus_export_of_the_same_folder_is_replaced(shared, tmp_path):
    folder = writable_copy(shared.capture("910b-qwen").parent, tmp_path / "qwen_ascend_pt")
    writable_copy(
        shared.expected("910b-qwen").with_name("expected-torch"), folder / FRAMEWORK_OUTPUT
    )
    assert "removed" not in npuprof("export", folder).stderr
    assert (folder / FRAMEWORK_OUTPUT / MANIFEST).exists()


@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.parametrize("framework", ["pt", "ms"])
@pytest.mark.parametrize("formats", ["csv,json,db", "json"])
def test_a_frameworks_results_outlive_its_cleared_data(framework, formats, is_ours, tmp_path):
    folder = simulated(tmp_path, f"--framework {framework}")
    npuprof("export", folder, "--format", formats)
    if not is_ours:
        forget_that_they_are_ours(folder)
    clear(folder, "FRAMEWORK")
    assert "trace_view.json" in refused(folder, "export", folder)
    refused(folder, "export", folder, "--format", "json")


def test_a_source_that_is_gone_without_a_trace_is_noticed(shared, tmp_path):
    capture = with_vendors_results(shared, "910b-l2cache", tmp_path)
    ours = writable_copy(shared.capture("910b-l2cache"), tmp_path / "ours")
    npuprof("export", ours)
    for folder in (capture, ours):
        clear(folder, "device_*/data/l2_cache.data*")
        assert "l2_cache" in refused(folder, "export", folder)


def test_damage_since_the_export_is_noticed_and_old_damage_is_not(capture):
    npuprof("export", capture)
    file = capture / "host/data/aging.api_event.data.slice_0"
    file.write_bytes(b"\0\0" + file.read_bytes()[2:])
    refused(capture, "export", capture)
    npuprof("export", capture, "--force", status=3)
    assert "removed" not in npuprof("export", capture, status=3).stderr


def test_a_capture_that_has_grown_replaces_its_export(shared, tmp_path):
    capture = writable_copy(shared.capture("910b-qwen"), tmp_path / "PROF_qwen")
    late = max(capture.glob("host/data/aging.compact.task_track.slice_?"))
    late.rename(tmp_path / "late")
    npuprof("export", capture, status=3)
    (tmp_path / "late").rename(late)
    npuprof("export", capture)
    assert len(Export(capture).rows("op_summary")) == QWEN_KERNELS


@pytest.mark.parametrize("is_ours", [True, False])
def test_some_keys_never_replace_all(is_ours, tmp_path):
    capture = simulated(tmp_path)
    npuprof("export", capture)
    if not is_ours:
        forget_that_they_are_ours(capture)
    whole = Export(capture).files()
    message = refused(capture, "export", capture, "--only", "op_summary,communication")
    assert whole["msprof.json"].name in message and whole["msprof.db"].name in message
    assert "op_summary" not in message
    # One table's file is whole in itself.
    contents = Export(capture).contents()
    npuprof("export", capture, "--only", "op_summary", "--format", "csv")
    assert Export(capture).contents() == contents


def test_another_captures_export_and_the_users_own_file_stay(tmp_path, out):
    first, second = (simulated(tmp_path / seed, f"--seed {seed}") for seed in "12")
    export(first, out)
    (out / "communication.json").write_text('{"mine": 1}')
    message = refused(out, "export", second, "-o", out)
    assert "other input" in message and "communication.json" in message
    assert Export(out).files()["op_summary.csv"].name in message
    refused(out, "export", second, "-o", out, "--format", "perfetto")
    assert "communication.json" in refused(out, "export", first, "-o", out)
    forget_that_they_are_ours(out)
    assert "op_summary" in refused(out, "export", second, "-o", out)


def test_a_users_file_is_left_where_the_capture_has_none_of_its_name(capture, out):
    out.mkdir()
    own = ["communication.json", "op_summary_mine.csv", "op_summary_20200101000000.csv.bak"]
    for name in own:
        (out / name).write_text("mine")
    for _ in range(2):
        export(capture, out)
    assert [(out / name).read_text() for name in own] == ["mine"] * 3


def test_another_rank_of_the_same_job_is_another_capture(tmp_path, out):
    first, second = (rank["capture"] for rank in simulate(tmp_path / "job", "--layers 1")["ranks"])
    export(first, out)
    refused(out, "export", second, "-o", out)
    forget_that_they_are_ours(out)
    refused(out, "export", second, "-o", out)
    export(first, out)


def test_a_result_that_was_edited_stays(capture, out):
    with export(capture, out).files()["op_summary.csv"].open("a") as file:
        file.write("my own row\n")
    assert "were changed" in refused(out, "export", capture, "-o", out)
    export(capture, out, "--format", "db")


def test_one_refusal_does_not_cost_the_other_ranks(tmp_path):
    first, second = (rank["capture"] for rank in simulate(tmp_path, "--layers 1")["ranks"])
    npuprof("export", first)
    clear(first, "*/data")
    kept = snapshot(first)
    npuprof("export", tmp_path, status=3)
    assert snapshot(first) == kept and Export(second).rows("op_summary")


def test_the_output_folder_may_be_another_capture_whose_raw_data_stays(tmp_path):
    first, second = (rank["capture"] for rank in simulate(tmp_path, "--layers 1")["ranks"])
    raw = snapshot(second)
    export(first, second, "--force")
    assert {name: data for name, data in snapshot(second).items() if name in raw} == raw


@pytest.mark.parametrize("flags", ["", "--framework pt"])
def test_some_steps_never_lie_among_all(flags, tmp_path):
    folder = simulated(tmp_path, flags)
    npuprof("export", folder)
    whole = Export(folder).files()
    for formats in ("csv", "perfetto"):
        message = refused(folder, "export", folder, "--steps", 3, "--format", formats)
        assert all(path.name in message for path in whole.values())
    npuprof("export", folder, "--steps", 3, "--format", "csv", "--force")
    assert {path.suffix for path in Export(folder).files().values()} == {".csv"}


@pytest.mark.parametrize("flags", ["", "--framework pt", "--framework ms"])
def test_repeats_formats_and_other_parts_need_no_flag(flags, tmp_path):
    folder = simulated(tmp_path / "job", flags)
    for selection in ("--only api", "--steps 2", "--steps 3 --only task_time", "--steps 3"):
        npuprof("export", folder, *selection.split())
    told = npuprof("export", folder, "--format", "csv").stderr
    assert "held another selection" in told
    assert {path.suffix for path in Export(folder).files().values()} == {".csv"}
    for more in ("--format db", "--format json --gzip", "", "", "--format perfetto"):
        npuprof("export", folder, *more.split())
    fresh = export(folder, tmp_path / "fresh", "--format", "csv,json,db,perfetto")
    assert Export(folder).contents() == fresh.contents()


def test_a_stale_write_ahead_log_and_insights_cache_go(tmp_path):
    folder = simulated(tmp_path / "job", "--framework pt")
    npuprof("export", folder, "--steps", 2)
    results = folder / FRAMEWORK_OUTPUT
    database = results / "ascend_pytorch_profiler_0.db"
    # The log of a viewer that is killed stays behind.
    with closing(sqlite3.connect(database, isolation_level=None)) as viewer:
        viewer.executescript(
            "PRAGMA journal_mode=WAL; ALTER TABLE TASK ADD COLUMN depth; UPDATE TASK SET depth=1"
        )
        left = {path: path.read_bytes() for path in results.glob(f"{database.name}*")}
    assert len(left) == 3
    for path, data in left.items():
        path.write_bytes(data)
    caches = [results / f"{stem}mindstudio_insight_data.db" for stem in ("", "trace_view_")]
    for cache in caches:
        cache.write_text("parsed")
    npuprof("export", folder, "--steps", "2-4")
    assert not any(cache.exists() for cache in caches)
    expected = export(folder, tmp_path / "fresh", "--steps", "2-4")
    with closing(sqlite3.connect(database)) as opened:
        assert opened.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        sql = "SELECT * FROM TASK"
        assert opened.execute(sql).fetchall() == expected.query(sql, database.name)


def test_keeping_earlier_results_removes_nothing_and_readers_take_the_fullest(tmp_path):
    capture = simulated(tmp_path)
    kernels = kernel_count(capture)
    npuprof("export", capture)
    earlier = {path: path.read_bytes() for path in Export(capture).files().values()}
    npuprof("export", capture, "--keep-earlier", "--steps", 2)
    clear(capture, "device_0/data")
    npuprof("export", capture, "--keep-earlier", status=3)
    assert {path: path.read_bytes() for path in earlier} == earlier
    assert len(list(capture.glob("msprof_*.db"))) == 3
    assert kernel_count(capture) == kernels


def test_exports_side_by_side_all_get_into_the_manifest(long_capture, out):
    formats = ("csv", "json", "db", "perfetto")
    command = [binary(), "export", long_capture, "-o", out, "--format"]
    runs = [subprocess.Popen([*command, each], stdout=subprocess.DEVNULL) for each in formats]
    assert [run.wait() for run in runs] == [0] * len(formats)
    manifest = json.loads((out / MANIFEST).read_text())
    listed = [file["name"] for run in manifest["runs"] for file in run["files"]]
    assert sorted([*listed, MANIFEST]) == sorted(path.name for path in out.iterdir())


def test_a_manifest_cannot_have_a_file_outside_its_folder_removed(capture, tmp_path, out):
    export(capture, out, "--format", "csv")
    (tmp_path / "precious").write_text("mine")
    manifest = json.loads((out / MANIFEST).read_text())
    manifest["runs"][0]["window"] = "--steps 1"
    manifest["runs"][0]["files"].append({"name": "../precious", "bytes": 4, "holds": "all keys"})
    (out / MANIFEST).write_text(json.dumps(manifest))
    assert "outside its folder" in npuprof("report", out, status=3).stderr
    export(capture, out, "--force")
    assert (tmp_path / "precious").exists()


def test_cluster_keeps_the_files_of_more_ranks_or_of_another_job(tmp_path, out):
    for seed in "12":
        simulate(tmp_path / seed, f"--ranks 4 --layers 1 --seed {seed}")
    for flags in ("--ranks 0-1", "", "", "--format text"):
        npuprof("cluster", tmp_path / "1", "-o", out, *flags.split())
    assert "rank 2" in refused(out, "cluster", tmp_path / "1", "-o", out, "--ranks", "0-1")
    assert "cluster_analysis.db" in refused(out, "cluster", tmp_path / "2", "-o", out)
    forget_that_they_are_ours(out)
    refused(out, "cluster", tmp_path / "2", "-o", out)
    npuprof("cluster", tmp_path / "1", "-o", out)
    assert "removed: " in npuprof("cluster", tmp_path / "2", "-o", out, "--force").stderr


def test_cluster_replaces_the_vendors_database_unless_a_recipe_added_to_it(shared, tmp_path):
    job = writable_copy(shared.root / "exports/train-2rank-db", tmp_path / "job")
    for table, status in (("HostInfo", 0), ("ComputeOpAllRankStats", 1)):
        shutil.rmtree(job / "cluster_analysis_output", ignore_errors=True)
        (job / "cluster_analysis_output").mkdir()
        with closing(
            sqlite3.connect(job / "cluster_analysis_output/cluster_analysis.db")
        ) as theirs:
            theirs.execute(f"CREATE TABLE {table} (a)")
        npuprof("cluster", job, "-o", job, status=status)


def test_intact_raw_data_wins_over_its_export(shared, tmp_path):
    folder = writable_copy(shared.capture("910b-qwen").parent, tmp_path / "qwen_ascend_pt")
    npuprof("export", folder, "--only", "api")
    assert kernel_count(folder) == QWEN_KERNELS
    forget_that_they_are_ours(folder)
    assert kernel_count(folder) == QWEN_KERNELS


def test_an_export_beside_its_raw_data_is_not_a_second_rank(tmp_path):
    simulate(tmp_path, "--framework pt --layers 1")
    expected = [(rank["rank"], rank["kernel_count"]) for rank in report(tmp_path)]
    for _ in range(2):
        export(tmp_path, tmp_path / "results")
    assert [(rank["rank"], rank["kernel_count"]) for rank in report(tmp_path)] == expected
    clear(tmp_path, "*_ascend_pt/PROF_*/*/data")
    assert [(rank["rank"], rank["kernel_count"]) for rank in report(tmp_path)] == expected


@pytest.mark.parametrize("selection", ["--steps 3", "--only op_summary"])
@pytest.mark.parametrize("flags", ["", "--framework pt"])
def test_a_part_says_so_to_its_readers(flags, selection, tmp_path, out):
    folder = simulated(tmp_path / "job", flags)
    export(folder, out, *selection.split())
    (rank,) = report(out)
    assert rank["part"] == selection and rank["kernel_count"] > 0
    assert f"only a part of its recording ({selection})" in npuprof("report", out).stdout
    assert selection in npuprof("sql", out, "SELECT count(*) FROM kernels").stderr
    export(folder, out)
    assert report(out)[0]["part"] is None


def test_a_database_that_is_sent_on_alone_still_says_that_it_is_a_part(tmp_path, out):
    database = export(simulated(tmp_path / "job"), out, "--steps", 3).files()["msprof.db"]
    assert report(shutil.copy(database, tmp_path / "sent.db"))[0]["part"] == "--steps 3"


def rows_in_files(folder):
    """Every row of every table and every slice, whichever file of its kind has it."""
    rows = Counter()
    for path in folder.rglob("*"):
        if path.suffix == ".csv":
            items = map(str, read_csv(path))
        elif path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                names = [
                    name
                    for (name,) in database.execute(
                        "SELECT name FROM sqlite_master WHERE type = 'table'"
                    )
                ]
                items = [
                    str((n, row)) for n in names for row in database.execute(f"SELECT * FROM {n}")
                ]
        elif plain_name(path) in ("msprof.json", "trace_view.json"):
            items = map(str, json.loads(path.read_bytes()))
        else:
            continue
        rows |= Counter((plain_name(path), item) for item in items)
    return rows


SELECTIONS = ["", "", "--steps 2", "--steps 2-3", "--only api", "--only op_summary,communication"]
FORMATS = ["csv,json,db", "csv,json,db", "csv", "db", "json", "csv,db"]
CLEARINGS = [
    "FRAMEWORK",
    "FRAMEWORK/*memory*",
    "**/host/data",
    "**/device_*/data",
    "**/data/*npu_mem*",
    "**/data/*task_track*",
]


@pytest.mark.parametrize("seed", range(24))
def test_no_sequence_of_exports_makes_a_row_unreadable(seed, tmp_path):
    """A row is readable if a file has it, or if an export of today's raw data would give it."""
    choose = random.Random(seed).choice
    folder = simulated(tmp_path / "job", ["", "--framework pt", "--framework ms"][seed % 3])
    output = choose([[], ["-o", tmp_path / "job/results"]])
    made_by = {}  # The selection that first gave each row.
    for step in range(9):
        action = choose(["export"] * 5 + ["clear", "clear", "forget"])
        if action == "clear":
            clear(folder, choose(CLEARINGS))
            continue
        if action == "forget":
            # A part without its manifest is a file that its owner has unmarked.
            if not any(made_by.values()):
                forget_that_they_are_ours(tmp_path / "job")
            continue
        selection = choose(SELECTIONS)
        before = rows_in_files(tmp_path / "job")
        flags = [
            *selection.split(),
            "--format",
            choose(FORMATS),
            *choose([[]] * 5 + [["--keep-earlier"]]),
        ]
        npuprof("export", folder, *output, *flags, status=(0, 1, 2, 3))
        after = rows_in_files(tmp_path / "job")
        gone = before - after
        for number, again in enumerate({made_by[row] for row in gone}):
            scratch = tmp_path / f"again-{step}-{number}"
            npuprof("export", folder, "-o", scratch / "PROF_", *again.split(), status=(0, 3))
            gone -= rows_in_files(scratch)
        assert not gone, (step, flags, next(iter(gone)))
        made_by = {row: made_by.get(row, selection) for row in after}


def test_a_users_file_with_a_tables_name_stays_in_the_results_folder(tmp_path):
    simulate(tmp_path, "--framework pt --ranks 1 --layers 1")
    (folder,) = tmp_path.glob("*_ascend_pt")
    own = folder / "ASCEND_PROFILER_OUTPUT/kernel_details.csv"
    own.parent.mkdir()
    own.write_text("my notes\n")
    assert own.name in npuprof("export", folder, status=1).stderr
    assert own.read_text() == "my notes\n"
