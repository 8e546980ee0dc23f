"""`npuprof diff --fail-above`."""

import pytest
from helpers.asking import ask, in_a_row, write_kernels
from helpers.harness import npuprof
from helpers.simulated_scenarios import simulate

RESULTS = {"passed": 0, "failed": 1, "inconclusive": 4}


def check_gate(result, folder, *flags):
    arguments = (folder / "a", folder / "b", "--fail-above", 3, *flags)
    assert ask("diff", *arguments, status=RESULTS[result])["gate"] == result
    assert npuprof("diff", *arguments, status=RESULTS[result]).stdout.startswith(f"Gate {result}")


def write_steps(folder, lengths):
    return write_kernels(folder, in_a_row([[("Add", 10), ("Mul", each)] for each in lengths]))


@pytest.mark.parametrize(
    ("job", "change", "result"),
    [
        ("", "", "passed"),
        ("", "--stall-rank 0", "inconclusive"),
        ("", "--stall-rank 0 --stall-us 1000000", "inconclusive"),
        ("--steps 8", "--stall-rank 0 --stall-every 1", "failed"),
        ("--ranks 2 --tensor-parallel 1 --job serve --steps 8", "--slow-rank 1", "failed"),
        (
            "--job serve --steps 20",
            "--slow-rank 0 --slow-rank-percent 300 --slow-steps 1,1",
            "failed",
        ),
    ],
)
def test_a_rise_in_any_rank_or_phase_never_passes(job, change, result, tmp_path):
    simulate(tmp_path / "a", job)
    simulate(tmp_path / "b", f"{job} {change} --seed 2")
    check_gate(result, tmp_path)


def test_warm_up_is_left_out(tmp_path):
    for side, first_us in (("a", 500), ("b", 900)):
        rows = [
            (1, "Add", -first_us, 10),
            *in_a_row([[("Add", 10), ("Mul", 100 + n % 2)] for n in range(6)])[1:],
        ]
        write_kernels(tmp_path / side, rows)
    check_gate("passed", tmp_path)


@pytest.mark.parametrize(
    ("after", "result"), [((95, 105, 115), "inconclusive"), ((199, 200, 201), "failed")]
)
def test_repeated_runs_are_the_measure_of_noise(after, result, tmp_path):
    for side, lengths in (("a", (90, 100, 110)), ("b", after)):
        for run, length in enumerate(lengths):
            write_steps(tmp_path / side / f"run{run}", [length] * 6)
    check_gate(result, tmp_path)


def test_an_operator_can_be_gated(tmp_path):
    for side, (add, product) in {"a": (10, 1000), "b": (20, 990)}.items():
        write_kernels(tmp_path / side, in_a_row([[("Add", add), ("Mul", product)]] * 6))
    check_gate("passed", tmp_path)
    check_gate("failed", tmp_path, "--gate-operator", "add")


def test_a_collective_can_be_gated_in_any_letter_case(tmp_path):
    for side, fault in (("a", ""), ("b", "--slow-link 0,1")):
        simulate(tmp_path / side, f"--steps 8 --layers 1 {fault}")
    arguments = (tmp_path / "a", tmp_path / "b", "--fail-above", 100)
    assert ask("diff", *arguments)["gate"] == "passed"
    answer = ask("diff", *arguments, "--gate-operator", "ALLREDUCE", status=1)
    assert answer["gate"] == "failed"


def test_the_peak_of_memory_can_be_gated(tmp_path):
    simulate(tmp_path / "a", "--ranks 1 --framework pt --steps 8 --layers 1")
    simulate(tmp_path / "b", "--ranks 1 --framework pt --steps 8 --layers 1 --leak-rank 0")
    check_gate("passed", tmp_path)
    check_gate("failed", tmp_path, "--gate-memory")


def test_one_kernel_for_a_call_is_compared_with_twelve(tmp_path):
    fused, parts = [("Fused", 100)] * 50, [(f"Part{n % 4}x", 5) for n in range(12)] * 100
    for side, kernels in (("a", fused), ("b", parts)):
        write_kernels(tmp_path / side, [("", *row[1:]) for row in in_a_row([kernels])])
    answer = ask("diff", tmp_path / "a", tmp_path / "b")
    assert answer["compares_totals"] and answer["totals"]["matched"][0]["change_percent"] == 20
    check_gate("passed", tmp_path, "--repetitions", "50,100")


def test_a_tiny_steady_change_is_not_slower(tmp_path):
    write_steps(tmp_path / "a", [10_000] * 8)
    write_steps(tmp_path / "b", [10_001] * 8)
    step = ask("diff", tmp_path / "a", tmp_path / "b")["totals"]["matched"][0]
    assert (step["change_us"], step["verdict"]) == (1, "negligible")
