"""The answers as Python's functions."""

import importlib
import sys

import pytest
from helpers.asking import ask, in_a_row, write_kernels
from helpers.harness import binary
from helpers.simulated_scenarios import simulate


@pytest.fixture(scope="module")
def npuprof():
    sys.path.insert(0, str(binary().parents[1] / "python"))
    return importlib.import_module("npuprof")


def test_each_function_gives_its_commands_tables(npuprof, shared):
    first, second = (shared.root / "exports" / f"train-2rank-{form}" for form in ("db", "text"))
    report, ranks = npuprof.report(first), ask("report", first)["ranks"]
    findings = [(rank["rank"], each["kind"]) for rank in ranks for each in rank["findings"]]
    assert list(zip(*map(report["findings"].column, ("rank", "kind")), strict=True)) == findings
    assert report["ranks"].column("idle_us") == [rank["idle_us"] for rank in ranks]
    assert report["steps"].column("start_ns") == [rank["start_ns"] for rank in ranks]
    assert report["plan"].column("pattern")[0] is None and len(report["layers"]) == 0
    assert npuprof.cluster(first, ranks=[0, 1]).json["slow_ranks"] == [4]
    assert "ForeachAddList" in npuprof.cluster(first)["kernels_by_type"].column("type")
    diff = npuprof.diff(first, second, fail_above=3)
    assert diff.json["gate"] == "inconclusive" and diff.verdict.startswith("Gate inconclusive")
    assert diff["totals"].column("before_mean_us")[0] == ranks[0]["duration_us"]
    predicted = npuprof.whatif(first, graph=True, scale={"Conv2D": 0.5}, ranks=0)
    expected = ask("whatif", first, "--graph", "--scale", "Conv2D=0.5")["ranks"][0]
    assert predicted["ranks"].column("predicted_step_us") == [expected["predicted_step_us"]]
    assert len(predicted["changes"]) == 2 and len(npuprof.kernels(first)["kernels"]) > 20


def test_sql_has_statistics_and_keeps_names_as_text(npuprof, tmp_path):
    name = "--json 'x' 核"
    folder = write_kernels(tmp_path / "-in", in_a_row([[(name, each)] for each in (1, 2, 9)]))
    query = """-- A comment is no option.
        SELECT name, median(duration_us) AS m, percentile(duration_us, 100) AS p,
        stdev(duration_us) AS s FROM kernels"""
    table = npuprof.sql(folder, query)
    assert [table.column(key)[0] for key in table.columns] == [name, 2, 9, pytest.approx(19**0.5)]


def test_faults_become_exceptions_and_damage_a_warning(npuprof, tmp_path):
    with pytest.raises(npuprof.Error, match="absent"):
        npuprof.report(tmp_path / "absent")
    simulate(tmp_path / "job", "--layers 1")
    with pytest.raises(npuprof.OptionError, match="colour"):
        npuprof.report(tmp_path / "job", colour=True)
    tasks = min(tmp_path.rglob("stars_soc.data*slice_0"))
    tasks.write_bytes(tasks.read_bytes()[:-7])
    with pytest.warns(npuprof.DamageWarning, match="stars_soc"):
        assert npuprof.report(tmp_path / "job", steps=(1, 2)).damage
