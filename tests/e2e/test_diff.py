"""`npuprof diff`."""

import gzip
import json

import pytest
from helpers.asking import ask, in_a_row, results_of, write_kernels
from helpers.harness import npuprof, read_csv
from helpers.simulated_scenarios import simulate


def by_name(aspect, key="matched"):
    return {each["name"]: each for each in aspect[key]}


def test_a_steady_change_is_told_from_a_larger_unsteady_one(tmp_path):
    def steps(steady, unsteady, other):
        return in_a_row(
            [
                [("steady", steady + n % 2), ("unsteady", u), (other, 30)]
                for n, u in enumerate(unsteady)
            ]
        )

    before = write_kernels(tmp_path / "a", steps(100, [100, 300, 120, 280], "old"))
    after = write_kernels(tmp_path / "b", steps(110, [140, 340, 160, 320], "new"))
    operators = ask("diff", before, after)["operators"]
    found = [(e["name"], e["change_us"], e["verdict"]) for e in operators["matched"]]
    assert found == [("steady", 10, "slower"), ("unsteady", 40, "noise")]
    unmatched = {name: each["verdict"] for name, each in by_name(operators, "unmatched").items()}
    assert unmatched == {"old": "only before", "new": "only after"}
    assert operators["matched_share_before"] == pytest.approx(300.5 / 330.5, rel=1e-5)
    assert "Only one side has 2 of these" in npuprof("diff", before, after).stdout


def test_fail_above_passes_jitter_and_fails_a_slower_job(tmp_path):
    flags = "--layers 2 --steps 6 --seed"
    for name, more in (("a", "1"), ("b", "2"), ("slow", "3 --slow-rank 0 --slow-rank-percent 108")):
        simulate(tmp_path / name, f"{flags} {more}")
    same = ask("diff", tmp_path / "a", tmp_path / "b", "--fail-above", "1")
    assert {each["verdict"] for each in same["totals"]["matched"]} == {"noise"}
    assert all(same[key]["matched"] for key in ("operators", "shapes", "apis", "collectives"))
    result = npuprof(
        "diff", tmp_path / "a", tmp_path / "slow", "--fail-above", "5%", "--json", status=1
    )
    assert "which is above 5%" in result.stderr
    product = json.loads(result.stdout)["operators"]["matched"][0]
    assert (product["name"], product["verdict"]) == ("MatMulV2", "slower")
    assert product["change_percent"] == pytest.approx(8, abs=1)
    npuprof("diff", tmp_path / "a", tmp_path / "slow", "--fail-above", "12")
    npuprof("diff", tmp_path / "slow", tmp_path / "a", "--fail-above", "0")


def test_two_real_runs_in_different_forms_match(shared):
    answer = ask(
        "diff", *(shared.root / "exports" / f"train-2rank-{form}" for form in ("text", "db"))
    )
    for key in ("operators", "shapes", "framework_operators", "collectives"):
        assert answer[key]["matched"] and not answer[key]["unmatched"], key
    assert answer["apis"]["matched_share_before"] > 0.95
    assert by_name(answer["totals"])["step"]["verdict"] == "untested"
    rows = read_csv(results_of(shared, "train-2rank-text") / "op_statistic.csv")
    expected = sum(float(row["Total Time(us)"]) for row in rows if row["OP Type"] == "TransData")
    before = by_name(answer["operators"])["TransData"]["before"]
    assert before["mean_us"] == pytest.approx(expected, abs=0.1)


def gpu_trace():
    """In the form that PyTorch's export_chrome_trace has."""
    events = []

    def add(category, name, at, duration, process=4242, thread=4242):
        events.append(
            {
                "ph": "X",
                "cat": category,
                "name": name,
                "pid": process,
                "tid": thread,
                "ts": at,
                "dur": duration,
                "args": {"Input Dims": [[1, 2], []]},
            }
        )

    def launch(outer, inner, kernel, at, duration):
        add("cpu_op", outer, at, 40)
        add("cpu_op", inner, at + 5, 30)
        add("cuda_runtime", "cudaLaunchKernel", at + 10, 5)
        add("kernel", kernel, at + 100.5, duration, 0, 7)
        arrow = {"cat": "ac2g", "name": "ac2g", "id": at}
        events.append(arrow | {"ph": "s", "pid": 4242, "tid": 4242, "ts": at + 10})
        events.append(arrow | {"ph": "f", "pid": 0, "tid": 7, "ts": at + 100.5, "bp": "e"})

    for step in range(2):
        at = 5_000_000 + step * 1000
        add("user_annotation", f"ProfilerStep#{step}", at, 990)
        add("gpu_user_annotation", f"ProfilerStep#{step}", at + 100, 800, 0, 7)
        launch("aten::linear", "aten::addmm", "void gemm<float>(int)", at + 10, 120)
        launch("aten::only_on_gpus", "aten::mul", "void scale<4>(float)", at + 200, 40)
        launch(
            "c10d::allreduce_", "nccl:all_reduce", "ncclDevKernel_AllReduce_Sum(x)", at + 400, 300
        )
    return {"schemaVersion": 1, "distributedInfo": {"rank": 3}, "traceEvents": events}


def test_a_gpu_trace_is_matched_through_the_frameworks_operators(shared, tmp_path):
    trace = tmp_path / "host.pt.trace.json.gz"
    trace.write_bytes(gzip.compress(json.dumps(gpu_trace()).encode()))
    answer = ask("diff", trace, shared.root / "exports/train-2rank-text")
    assert answer["before"] == {"path": str(trace), "rank": 3, "gpu": True, "steps": 2}
    operators = answer["framework_operators"]
    linear = by_name(operators)["aten::linear"]
    rows = read_csv(results_of(shared, "train-2rank-text") / "operator_details.csv")
    expected = sum(
        float(r["Device Total Duration(us)"]) for r in rows if r["Name"] == "aten::linear"
    )
    assert linear["before"]["mean_us"] == 120
    assert linear["after"]["mean_us"] == pytest.approx(expected, abs=0.1)
    assert by_name(operators, "unmatched")["aten::only_on_gpus"]["verdict"] == "only before"
    assert operators["matched_share_before"] == 0.75
    assert by_name(answer["collectives"])["allReduce"]["before"]["mean_us"] == 300
    assert not answer["operators"]["matched"] and "GPU" in answer["notes"][0]
