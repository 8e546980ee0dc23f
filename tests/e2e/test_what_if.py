"""`npuprof whatif`, against a simulation of the changed job, and `npuprof kernels`."""

import csv
import io

import pytest
from helpers.asking import ask, report
from helpers.harness import Export, npuprof
from helpers.simulated_scenarios import simulate

PART = ("--ranks", 0, "--steps", "3-6")


def predict(path, *changes):
    return ask("whatif", path, *changes)["ranks"][0]


@pytest.mark.parametrize(
    ("job", "before", "after", "change"),
    [
        ("--job serve --ranks 4 --tensor-parallel 4", "", "--execution replay", "--graph"),
        ("--ranks 1", "--unfused", "", "--fuse"),
        ("--ranks 1 --job serve", "--unfused", "", "--fuse"),
        ("--ranks 2", "--slow-rank 1", "", "--on-time"),
        (
            "--ranks 1 --framework pt",
            "--stall-rank 0 --stall-every 1 --stall-cause gc",
            "",
            "--fix gc",
        ),
    ],
)
def test_the_prediction_is_near_the_changed_job(job, before, after, change, tmp_path):
    simulate(tmp_path / "a", f"{job} {before} --steps 6 --layers 8")
    simulate(tmp_path / "b", f"{job} {after} --steps 6 --layers 8 --seed 2")
    answer = predict(tmp_path / "a", *PART, *change.split())
    true_us = report(tmp_path / "b", *PART)["duration_us"] / 4
    assert answer["recorded_step_us"] > 1.05 * true_us
    assert answer["predicted_step_us"] == pytest.approx(true_us, rel=0.04)


def test_faster_kernels_gain_nothing_while_the_host_is_the_limit(shared):
    path = shared.root / "captures/910b-qwen"
    alone, graph, both = (
        predict(path, *changes.split())["gain_us_per_step"]
        for changes in ("--scale MatMulV2=0.5", "--graph", "--graph --scale matmulv2=0.5")
    )
    rows = Export(shared.expected("910b-qwen")).rows("op_summary")
    products_us = sum(
        float(row["Task Duration(us)"]) for row in rows if "MatMulV2" in row["Op Name"]
    )
    assert both - graph == pytest.approx(products_us / 3 / 2, rel=0.02)
    assert alone < (both - graph) / 3
    assert predict(path, "--host-speed", 100)["gain_us_per_step"] == pytest.approx(graph, rel=0.05)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--scale MatMulV2", "TYPE=FACTOR"), ("--scale Absent=2", "Absent"), ("--fix magic", "magic")],
)
def test_a_faulty_change_is_refused(flags, cause, shared):
    result = npuprof("whatif", shared.capture("910b-qwen"), *flags.split(), status=2)
    assert cause in result.stderr


def test_one_table_has_the_kernels_of_many_captures(shared, tmp_path):
    names = ("910b-matmul", "910b-level1")
    for name in names:
        (tmp_path / name).symlink_to(shared.capture(name).parent)
    text = npuprof("kernels", tmp_path, "--csv", "--warm-up", 10).stdout
    rows = sorted(csv.DictReader(io.StringIO(text)), key=lambda row: -int(row["count"]))
    for name, row in zip(names, rows, strict=True):
        theirs = Export(shared.expected(name)).rows("op_summary")[10:]
        durations = sorted(float(each["Task Duration(us)"]) for each in theirs)
        assert int(row["count"]) == len(durations)
        assert float(row["p50_us"]) == pytest.approx(
            durations[(len(durations) - 1) // 2], abs=0.002
        )
