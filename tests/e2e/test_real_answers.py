"""What the answers say of the real inputs, and the rules that they obey on every one of them."""

import gzip
import json
import math
import os
import sqlite3
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pytest
from helpers.asking import ask, report, results_of, split_of
from helpers.harness import npuprof, read_csv

DATA = Path(os.environ.get("NPUPROF_TEST_DATA", "absent"))
INPUTS = sorted(
    str(path.relative_to(DATA))
    for pattern in ("captures/*", "exports/*", "exports/gpu/*")
    for path in DATA.glob(pattern)
    if path.name != "gpu"
)
SOUND_OR_DAMAGED = (0, 3)


def by_kind(rank):
    return {each["kind"]: each for each in rank["findings"]}


def check_parts(rank):
    assert sum(split_of(rank)) == pytest.approx(rank["duration_us"], abs=0.01)
    for step in rank["steps"]:
        assert sum(split_of(step)) == pytest.approx(step["duration_us"], abs=0.01)
    if rank["kernel_count"]:
        assert sum(rank["idle_us_by_cause"].values()) == pytest.approx(rank["idle_us"], abs=0.01)
    for row in rank["peers"]:
        parts = sum(row[key] or 0 for key in ("waited_us", "transfer_us", "unsplit_us"))
        assert row["total_us"] in (None, pytest.approx(parts, abs=0.01))
    memory = rank["memory"]
    if memory and memory["operators"]:
        assert sum(each["bytes"] for each in memory["operators"]) == memory["peak_bytes"]


def check_rates(rank):
    for row in rank["kernels_by_type"] + rank["kernels_by_shape"]:
        assert (row["tflops"] or 0) <= (rank["peak_tflops"] or math.inf), row
        assert (row["gb_per_s"] or 0) <= (rank["peak_gb_per_s"] or math.inf), row
        assert (row["headroom_us"] or 0) <= row["total_us"], row
        assert row["bound"] is None or row["bound_share"] >= 0.5, row
    assert (rank["mfu"] or 0) <= 1


def check_gains(rank):
    if rank["recorded_step_us"] is None:
        return
    step_us = rank["replayed_step_us"]
    assert step_us == pytest.approx(rank["recorded_step_us"], rel=0.01)
    gains = [each["gain_us_per_step"] for each in rank["findings"]]
    assert gains == sorted(gains, reverse=True)
    for each in rank["findings"]:
        most_us = (each["at_stake_us"] or 0) / (rank["repetitions"] or rank["step_count"])
        low, likely, high = (each[f"gain_{key}us_per_step"] for key in ("low_", "", "high_"))
        assert 0 <= low <= likely <= high <= most_us + 0.01, each
    for each in rank["plan"]:
        step_us -= each["gain_us_per_step"]
        assert 0 < each["step_low_us"] <= each["step_us"] <= each["step_high_us"]
        assert each["step_us"] == pytest.approx(step_us, abs=0.01)


@pytest.mark.parametrize("name", INPUTS)
def test_every_answer_obeys_the_rules(name, shared):
    path = shared.root / name
    ranks = ask("report", path, status=SOUND_OR_DAMAGED)["ranks"]
    for rank in ranks:
        check_parts(rank)
        check_rates(rank)
        check_gains(rank)
    if not ranks[0]["kernel_count"]:
        return
    early = "SELECT count(*) AS early FROM kernels WHERE launch_ns > start_ns"
    assert {row["early"] for row in ask("sql", path, early)} == {0}
    answer = ask("cluster", path)
    assert all(each["cost_us_per_step"] <= answer["step_us"] for each in answer["findings"])
    changed = ask("whatif", path, "--graph", "--fuse", "--on-time", "--overlap")["ranks"][0]
    assert 0 < changed["predicted_step_us"] <= changed["replayed_step_us"]
    assert ask("diff", path, path, "--fail-above", 1)["gate"] == "passed"
    assert ask("kernels", path)["kernels"]


def test_waiting_is_the_notify_wait_of_the_vendors_database(shared):
    results = results_of(shared, "train-2rank-db")
    address = (results / "ascend_pytorch_profiler_0.db").as_uri() + "?immutable=1"
    query = """SELECT max(endNs - startNs) FROM COMMUNICATION_TASK_INFO AS info
        JOIN TASK USING (globalTaskId) JOIN STRING_IDS ON id = info.taskType
        WHERE value = 'Notify_Wait'"""
    with closing(sqlite3.connect(address, uri=True)) as database:
        ((longest_ns,),) = database.execute(query)
    first = ask("sql", results.parent, "SELECT * FROM collectives")[0]
    assert (round(first["duration_us"], -1), round(longest_ns, -5)) == (80_450, 80_100_000)
    assert longest_ns / 1000 <= first["waited_us"] < first["duration_us"]
    rank = report(results.parent)
    assert (rank["findings"][0]["kind"], rank["findings"][0]["peer_rank"]) == ("late_rank", 4)
    assert by_kind(rank)["exposed_communication"]["at_stake_us"] < rank["computing_us"]


def test_alexnets_step_has_what_precedes_its_first_kernel(shared):
    rank = report(results_of(shared, "train-2rank-db").parent)
    (step,) = rank["steps"]
    assert [round(step[key], -2) for key in ("host_duration_us", "duration_us")] == [
        143_700,
        124_200,
    ]
    assert step["before_first_kernel_us"] > 17_000 and step["phase"] is None
    assert rank["layers"] == []
    assert round(by_kind(rank)["compilation"]["host_us"], -2) == 14_600


@pytest.mark.parametrize("name", ["train-2rank-text", "train-2rank-db"])
def test_modules_have_forward_and_backward_apart(name, shared):
    rank = report(results_of(shared, name).parent)
    modules = {each["name"]: each for each in rank["modules"]}
    assert modules["Optimizer.step#SGD.step"]["kernels"] == 4
    model = modules["DistributedDataParallel_0/AlexNet_0"]
    assert model["backward_device_us"] > model["forward_device_us"] > 2000
    assert model["backward_host_us"] > 0


def test_folded_stacks_add_up_to_the_vendors_kernels(shared, tmp_path):
    results = results_of(shared, "train-2rank-text")
    npuprof("report", results.parent, "--folded", tmp_path / "stacks.txt")
    lines = (tmp_path / "stacks.txt").read_text().splitlines()
    rows = [row for row in read_csv(results / "kernel_details.csv") if "hcom" not in row["Name"]]
    total_us = sum(float(row["Duration(us)"]) for row in rows)
    assert sum(int(line.split()[-1]) for line in lines) / 1000 == pytest.approx(total_us, rel=1e-3)
    assert any("nn.Module: AlexNet_0;" in line and ";Conv2D " in line for line in lines)


def test_qwens_clock_is_corrected_and_its_tiny_gaps_are_none(shared):
    rank = report(shared.root / "captures/910b-qwen")
    assert 30 < rank["host_clock_ahead_us"] < 60 and "clock" in rank["caveats"][0]
    gaps = ask("sql", shared.capture("910b-qwen"), "SELECT duration_us FROM gaps")
    assert 1000 < len(gaps) < 1954 and min(each["duration_us"] for each in gaps) >= 2


def test_a_loop_that_synchronises_is_not_blamed_on_launches(shared):
    rank = report(shared.capture("910b-l2cache"))
    assert rank["findings"][0]["kind"] == "synchronisation" and "launch_bound" not in by_kind(rank)
    (kernel,) = rank["kernels_by_type"]
    assert (kernel["bound"], kernel["busiest_pipe"]) == (None, "mte2")
    assert kernel["bound_share"] == pytest.approx(0.41, abs=0.01)


def test_a_kernels_scheduler_is_no_fallback(shared):
    rank = report(shared.capture("910b-mix-aicpu"))
    assert "ai_cpu" not in by_kind(rank)
    counts = {each["type"]: each["count"] for each in rank["kernels_by_type"]}
    assert counts == {"PYPTO_add_binary_kernel": 300, "PYPTO_add_binary_kernel (scheduler)": 600}


def test_a_data_loader_without_workers_leads_the_plan(shared):
    path = shared.root / "exports/gpu/resnet50-no-workers.pt.trace.json.gz"
    rank = report(path)
    assert rank["findings"][0]["kind"] == rank["plan"][0]["kind"] == "data_loader"
    # Its authors' run with workers takes 122 to 129 ms for a step.
    (predicted,) = ask("whatif", path, "--hide-data-loader")["ranks"]
    assert predicted["predicted_step_us"] == pytest.approx(122_000, rel=0.05)


def test_a_pipeline_stage_has_one_kind_of_layer_and_a_bubble(shared):
    rank = report(results_of(shared, "train-4rank-partial").parent)
    assert [each["layers"] for each in rank["layers"]] == [14]
    assert rank["findings"][0]["kind"] == "pipeline_bubble"


def test_level_0_and_level_1_of_one_program_have_the_same_types(shared):
    folders = (shared.root / "exports" / f"train-2rank-{form}" for form in ("level0", "text"))
    operators = ask("diff", *folders)["operators"]
    (row,) = (each for each in operators["matched"] if each["name"] == "TransData")
    assert (row["before"]["count"], row["after"]["count"], operators["unmatched"]) == (57, 57, [])


def test_level_0_says_what_it_cannot_tell(shared):
    answer = ask("cluster", shared.root / "exports/train-2rank-level0")
    assert "perhaps waiting for other ranks" in answer["verdict"]
    assert "Not checked: links" in answer["caveats"][0]


def test_options_that_were_on_are_not_advised(shared):
    for name in ("train-2rank-text", "train-2rank-db", "train-4rank-partial"):
        for rank in ask("report", shared.root / "exports" / name)["ranks"]:
            assert not [each for each in rank["unanswered"] if "task-time" in each["msprof_option"]]


def test_copying_gradients_out_of_their_buckets_is_not_a_second_forward_pass(shared):
    query = "SELECT pass, operator FROM kernels ORDER BY start_ns"
    rows = ask("sql", results_of(shared, "train-2rank-text"), query)
    passes = [name for name, _ in groupby(row["pass"] for row in rows)]
    assert passes == ["forward", "backward", "optimizer"]


def test_an_old_pytorchs_backward_pass_is_what_autograds_thread_launched(shared):
    path = shared.root / "exports/gpu/resnet50-no-workers.pt.trace.json.gz"
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    (thread,) = {each["tid"] for each in events if each["name"] == "ReluBackward1"}
    kernels = {each["args"]["correlation"] for each in events if each.get("cat") == "Kernel"}
    launches = [each for each in events if each.get("cat") == "Runtime" and each["tid"] == thread]
    rows = ask("sql", path, "SELECT pass, count(*) AS count FROM kernels GROUP BY pass")
    counts = {row["pass"]: row["count"] for row in rows}
    assert counts.keys() == {"forward", "backward", "optimizer"}
    assert counts["backward"] == sum(each["args"]["correlation"] in kernels for each in launches)
