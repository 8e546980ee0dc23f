"""Situations that users of other tools have reported. The shared cases write their inputs."""

import os
import subprocess

import pytest
from helpers.asking import ask, report, split_of
from helpers.harness import binary, export
from helpers.simulated_scenarios import simulate


@pytest.fixture
def case(shared, tmp_path):
    def write(name):
        names = {"NPUPROF": str(binary()), "NPUPROF_TEST_DATA": str(shared.root)}
        command = ["python3", shared.root / "cases" / name, tmp_path / name]
        subprocess.run(command, env=os.environ | names, check=True, capture_output=True)
        return tmp_path / name

    return write


def first_fault(folder, *flags):
    fault = ask("cluster", folder, *flags)["findings"][0]
    return fault["kind"], fault["ranks"], fault["cost_us_per_step"]


def test_kernels_of_an_earlier_capture_count(case):
    folder = case("piecewise-graph")
    whole, piecewise = report(folder / "whole"), report(folder / "piecewise")
    assert split_of(piecewise) == pytest.approx(split_of(whole)) and piecewise["step_count"] == 3
    assert "Replay a graph" not in [each["change"] for each in piecewise["plan"]]


def test_each_replay_is_a_step(case):
    rank = report(case("replay-steps") / "job")
    assert [step["phase"] for step in rank["steps"]] == ["prefill"] + ["decode"] * 7


def test_each_replay_of_an_unrecorded_capture_is_a_step(tmp_path):
    job = "--job serve --ranks 1 --steps 6 --execution replay --captured-before"
    truth = simulate(tmp_path, job)["ranks"][0]
    rank = report(tmp_path)
    assert rank["step_count"] == 6
    assert rank["kernel_count"] == sum(each["count"] for each in truth["kernels"].values())


def test_waiting_inside_dispatch_names_the_late_rank(case):
    folder = case("moe-wait-in-dispatch")
    assert first_fault(folder / "late-host") == ("host_stall", [5], pytest.approx(4000, rel=0.05))
    assert first_fault(folder / "slow-chip") == ("slow_rank", [5], pytest.approx(3900, rel=0.05))


def test_a_simulated_server_with_experts_has_its_slow_rank(tmp_path):
    simulate(
        tmp_path, "--job serve --experts --ranks 4 --tensor-parallel 1 --steps 6 --slow-rank 2"
    )
    assert first_fault(tmp_path)[:2] == ("slow_rank", [2])


def test_long_training_steps_are_no_prefill(case):
    folder = case("uneven-training-steps")
    assert {step["phase"] for step in report(folder / "before")["steps"]} == {None}
    step = ask("diff", folder / "before", folder / "after")["totals"]["matched"][0]
    assert (step["name"], step["change_percent"]) == ("step", pytest.approx(18, abs=0.5))


def test_grouped_products_stay_below_the_peak(case):
    rank = report(case("grouped-matmul-rates"), "--peak-tflops", 313, "--peak-gbps", 1600)
    large = [each for each in rank["kernels_by_shape"] if each["p50_us"] > 1000]
    assert [each["tflops"] for each in large] == pytest.approx([200] * 4, rel=0.01)
    assert max(each["gb_per_s"] or 0 for each in rank["kernels_by_shape"]) <= 1118


def test_garbage_collection_is_named_in_raw_data_and_in_its_export(case, out):
    job = case("gc-pause") / "job"
    for folder in (job, export(job, out).folder):
        rank = report(folder, "--ranks", 1)
        assert rank["findings"][0]["kind"] == rank["plan"][0]["kind"] == "gc"


def test_a_custom_collective_is_communication(case):
    folder = case("gpu-custom-allreduce")
    for name in ("custom", "nccl"):
        assert first_fault(folder / name) == ("slow_rank", [2], pytest.approx(800, rel=0.02))


def test_a_flag_makes_any_kernel_communication(tmp_path):
    kernels = simulate(tmp_path, "--ranks 1")["ranks"][0]["kernels"]
    rank = report(tmp_path, "--communication", "rotarymul")
    assert rank["exposed_communication_us"] == pytest.approx(kernels["RotaryMul"]["ns"] / 1000)


def test_an_impossible_duration_is_damage(case):
    answer = ask("report", case("gpu-impossible-duration"), status=3)
    (rank,) = answer["ranks"]
    assert "impossible duration" in answer["damage"][0]
    assert (rank["duration_us"], rank["idle_us"]) == pytest.approx((40_000, 20_000), rel=0.01)


def test_a_device_clock_that_is_behind_is_corrected(tmp_path):
    simulate(tmp_path, "--job serve --ranks 1 --device-behind-us 60")
    # A launch takes 8 us to reach the device, and no estimate can see that part.
    assert 45 < report(tmp_path)["host_clock_ahead_us"] <= 60


@pytest.mark.parametrize(
    ("cause", "kind"),
    [("loader", "data_loader"), ("gc", "gc"), ("compile", "compilation"), ("malloc", "allocation")],
)
@pytest.mark.parametrize("part", ["", "--steps 2"])
def test_a_stall_has_its_own_cause(cause, kind, part, tmp_path):
    simulate(tmp_path, f"--ranks 1 --framework pt --stall-rank 0 --stall-cause {cause}")
    first = report(tmp_path, *part.split())["findings"][0]
    assert (first["kind"], first["at_stake_us"]) == (kind, pytest.approx(40_000, rel=0.05))


@pytest.mark.parametrize("framework", ["--framework pt", "--system"])
def test_memory_that_grows_is_a_finding(framework, tmp_path):
    simulate(tmp_path, f"--steps 5 --leak-rank 1 {framework}")
    healthy, leaking = (
        [each for each in rank["findings"] if each["kind"] == "memory_growth"]
        for rank in ask("report", tmp_path)["ranks"]
    )
    assert healthy == [] and leaking[0]["bytes"] == pytest.approx(64 << 20, rel=0.05)
    assert ("aten::clone" in leaking[0]["summary"]) == ("pt" in framework)
