"""What a folder holds: runs, roles, instances, ranks, devices and absent ranks."""

import json
import random
import shutil

import pytest
from helpers import scenarios
from helpers.asking import ask, in_a_row, results_of, write_kernels
from helpers.gpu_traces import GpuTrace, lockstep_ranks
from helpers.harness import export, npuprof, writable_copy
from helpers.simulated_scenarios import simulate

HOUR_US = 3_600_000_000


def write_run(folder, duration_us, start_us=0, ranks=(0,), stamp=""):
    """Text exports with four steps of one kernel."""
    rows = in_a_row([[("MatMul", duration_us + step)] for step in range(4)])
    rows = [(step, name, start + start_us, us) for step, name, start, us in rows]
    for rank in ranks:
        written = write_kernels(folder / "new", rows, rank) / f"worker{rank}_ascend_pt"
        written.rename(folder / f"worker{rank}{stamp}_ascend_pt")
        (folder / "new").rmdir()


def runs_of(folder, status=0):
    return {run["name"]: run["ranks"] for run in ask("check", folder, status=status)["runs"]}


def test_real_captures_are_a_run_each(shared):
    folder = shared.root / "captures"
    names = sorted(path.name for path in folder.iterdir())
    # One of them lacks its device's data.
    done = npuprof("report", folder, "--json", status=3)
    assert [rank["run"] for rank in json.loads(done.stdout)["ranks"]] == names
    assert "expected: is an export of" in done.stderr
    text = npuprof("report", folder, status=3).stdout
    assert "8 runs" in text and all(f"\n  {name} " in text for name in names)
    rows = ask("sql", folder, "SELECT count(*) AS n FROM kernels", status=3)
    assert [row["run"] for row in rows] == names
    assert {"run": "910b-qwen", "rank": 0, "n": 3957} in rows
    assert ask("report", folder, "--run", "910b-qwen")["ranks"][0]["kernel_count"] == 3957
    assert "910b-qwen" in npuprof("report", folder, "--run", "other", status=2).stderr


def test_real_exports_are_told_apart(shared):
    answer = ask("check", shared.root / "exports")
    assert {run["name"]: (run["ranks"], run["absent_ranks"][:2]) for run in answer["runs"]} == {
        "gpu/ddp-resnet18.json.gz": ([], []),
        "gpu/resnet50-no-workers.pt.trace.json.gz": ([], []),
        "gpu/two-ranks": ([0, 1], [2, 3]),
        "gpu/vllm-piecewise.json.gz": ([0], []),
        "mindspore-910a-2023": ([0, 1], []),
        "timeline-2024": ([], []),
        "train-2rank-db": ([0, 1], [2, 3]),
        "train-2rank-level0": ([0, 1], []),
        "train-2rank-text": ([0, 1], [2, 3]),
        "train-4rank-partial": ([0, 1, 2, 3], []),
    }
    assert {each["status"] for each in answer["exports"]} == {"sound"}


@pytest.mark.parametrize("name", ["train-2rank-db", "train-2rank-text"])
def test_links_show_the_absent_ranks_of_a_real_job(name, shared):
    folder = shared.root / "exports" / name
    assert ask("cluster", folder)["absent_ranks"] == [2, 3, 4, 5, 6, 7]
    assert "6 absent ranks (2-7)" in npuprof("cluster", folder).stdout


def test_metadata_shows_the_absent_ranks_of_a_real_job(shared, tmp_path):
    folder = writable_copy(shared.root / "exports/train-4rank-partial", tmp_path / "job")
    assert ask("cluster", folder)["absent_ranks"] == []
    shutil.rmtree(folder / "rank_3_ascend_pt")
    assert ask("cluster", folder)["absent_ranks"] == [3]
    assert "ranks 0-2; absent: 3" in npuprof("check", folder).stdout


@pytest.mark.parametrize("flags", ["", "--framework pt"])
def test_two_jobs_in_two_folders_are_not_mixed(flags, tmp_path):
    simulate(tmp_path / "jobs/a", f"{flags} --ranks 4 --layers 1 --slow-rank 1")
    simulate(tmp_path / "jobs/b", f"{flags} --ranks 8 --layers 1 --slow-rank 6")
    export(tmp_path / "jobs", tmp_path / "exported")
    assert runs_of(tmp_path / "jobs") == {"a": [0, 1, 2, 3], "b": list(range(8))}
    assert sorted(runs_of(tmp_path / "exported").values()) == [[0, 1, 2, 3], list(range(8))]
    answer = ask("cluster", tmp_path / "jobs")
    assert (answer["run"], answer["other_runs"], answer["slow_ranks"]) == ("b", ["a"], [6])
    assert "the latest of 2 runs" in npuprof("cluster", tmp_path / "jobs").stdout
    assert ask("cluster", tmp_path / "jobs", "--run", "a")["slow_ranks"] == [1]


@pytest.mark.parametrize("seed", range(8))
def test_repeats_are_found_however_their_ranks_lie_in_folders(seed, tmp_path):
    choose = random.Random(seed)
    repeats, ranks = choose.randint(2, 4), range(choose.randint(2, 5))
    # A host's clock may be wrong by more than the time between two repeats.
    skews_us = [choose.choice([0, 1, 8]) * HOUR_US + rank * 10**6 for rank in range(2)]
    folder_of = choose.choice([lambda _: ".", lambda r: f"rank{r}", lambda r: f"host{r % 2}"])
    for repeat in range(repeats):
        for rank in ranks:
            (folder := tmp_path / folder_of(rank)).mkdir(exist_ok=True)
            start_us = repeat * 60 * 10**6 + skews_us[rank % 2]
            write_run(folder, 100 * (repeat + 1), start_us, [rank], f"_{choose.random()}")
    rows = ask("sql", tmp_path, "SELECT min(duration_us) AS us FROM kernels")
    assert [(row["run"], row["rank"], row["us"]) for row in rows] == [
        (f"#{repeat + 1}", rank, 100 * (repeat + 1)) for repeat in range(repeats) for rank in ranks
    ]


def test_diff_takes_the_latest_repeat_and_says_so(tmp_path):
    for side in ("before", "after"):
        (tmp_path / side).mkdir()
        write_run(tmp_path / side, 500, stamp="_z")
    write_run(tmp_path / "after", 1000, HOUR_US, stamp="_a")
    answer = ask("diff", tmp_path / "before", tmp_path / "after")
    assert "_a_ascend_pt" in answer["after"]["path"]
    assert answer["notes"][0].startswith("After: #2 is the latest of 2 runs")


def test_diff_pairs_roles_and_its_gate_sees_each(tmp_path):
    for side, role, duration_us in (
        ("before", "actor", 500),
        ("before", "critic", 300),
        ("before", "rollout", 100),
        ("after", "actor", 500),
        ("after", "rollout", 200),
    ):
        (tmp_path / side / role).mkdir(parents=True)
        write_run(tmp_path / side / role, duration_us)
    sides = (tmp_path / "before", tmp_path / "after")
    answer = ask("diff", *sides)
    assert [each["run"] for each in answer["runs"]] == ["actor", "rollout"]
    assert all(
        each["run"] in each[side]["path"] for each in answer["runs"] for side in ("before", "after")
    )
    assert answer["notes"] == ["Before: critic is not compared, as the other side has no such run"]
    assert "(rank 0, rollout)" in npuprof("diff", *sides, "--fail-above", 5, status=1).stderr
    npuprof("diff", *sides, "--fail-above", 5, "--run", "actor")


def test_two_instances_with_the_same_ranks_are_one_run(tmp_path):
    simulate(tmp_path, "--framework pt --job serve --ranks 4 --tensor-parallel 2 --slow-rank 0")
    for rank in (2, 3):
        (info,) = tmp_path.glob(f"*/profiler_info_{rank}.json")
        info.rename(info.with_name(f"profiler_info_{rank - 2}.json"))
    (run,) = ask("check", tmp_path)["runs"]
    assert (run["instances"], run["ranks"]) == (2, [0, 1])
    answer = ask("cluster", tmp_path)
    assert [rank["device"] for rank in answer["ranks"]] == [0, 1, 2, 3]
    assert answer["slow_ranks"] == [0] and answer["absent_ranks"] == []
    assert "0 (device 2)" in npuprof("report", tmp_path).stdout


def test_a_loose_file_hides_no_rank(shared, tmp_path):
    folder = writable_copy(shared.root / "exports/train-2rank-text", tmp_path / "job")
    shutil.copy(results_of(shared, "train-2rank-level0") / "kernel_details.csv", folder)
    (folder / "._kernel_details.csv").write_bytes(b"\0\5\26\7")
    (folder / "._host.pt.trace.json").write_bytes(b"\0\5\26\7")
    assert sorted(runs_of(folder).values()) == [[], [0, 1]]


def test_an_exported_rank_that_cannot_be_read_is_named(shared, tmp_path):
    folder = writable_copy(shared.root / "exports/train-2rank-text", tmp_path / "job")
    shutil.rmtree(folder / "rank1_ascend_pt/ASCEND_PROFILER_OUTPUT")
    for command in ("report", "cluster", "check"):
        assert "rank1_ascend_pt: has neither" in npuprof(command, folder, status=3).stderr


def test_traces_are_known_by_content_and_a_front_end_is_no_rank(tmp_path):
    for trace in lockstep_ranks(slow_rank=2):
        trace.write(tmp_path / f"sglang/1760000000.25-TP-{trace.rank}.trace.json.gz")
        trace.write(tmp_path / f"vllm/dp0_tp{trace.rank}.1760000000.pt.trace.json.gz")
    front = GpuTrace(rank=None)
    front.span("python_function", "engine.py(1): step", 1000, 10_000)
    front.write(tmp_path / "vllm/box.async_llm.1760000000.pt.trace.json.gz")
    (tmp_path / "sglang/config.json").write_text('{"tp": 4}')
    for server in ("sglang", "vllm"):
        answer = ask("cluster", tmp_path / server)
        assert (len(answer["ranks"]), answer["slow_ranks"]) == (4, [2])
    told = npuprof("diff", tmp_path / "vllm", tmp_path / "vllm").stderr
    assert "async_llm.1760000000.pt.trace.json.gz: has neither a rank nor a device" in told


@pytest.mark.parametrize("formats", [None, "db", "csv"])
def test_sql_has_each_device_of_a_process(formats, tmp_path, out):
    folder = scenarios.two_devices().write(tmp_path / "PROF_two")
    if formats:
        folder = export(folder, out, "--format", formats).folder
    expected = [
        {"rank": each["device"], "n": each["kernel_count"]}
        for each in ask("report", folder)["ranks"]
    ]
    query = "SELECT count(*) AS n FROM kernels"
    assert len(expected) == 2 and ask("sql", folder, query) == expected
    assert ask("sql", folder, query, "--ranks", expected[1]["rank"]) == [{"n": expected[1]["n"]}]
    npuprof("sql", folder, query, "--ranks", 63, status=2)


def test_sql_chooses_ranks_of_text_without_metadata(shared, tmp_path):
    for rank in (0, 2):
        name = f"rank_{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv"
        shutil.copy(
            shared.root / "exports/train-4rank-partial" / name, tmp_path / f"card{rank}.csv"
        )
    # Without metadata a rank goes by its device's number.
    query = "SELECT count(*) AS n FROM kernels"
    assert [row["rank"] for row in ask("sql", tmp_path, query)] == [0, 4]
    assert [row["rank"] for row in ask("sql", tmp_path, "SELECT 1", "--ranks", 4)] == [4]
