"""The figures in the viewer's page. The steps are in web/tests/numbers.mjs."""

import csv
import importlib
import io
import json
import re
import sys

import pytest
from helpers.asking import ask, in_a_row, report, results_of, write_kernels
from helpers.harness import binary, npuprof, read_csv
from helpers.simulated_scenarios import simulate
from helpers.viewer import number, play, viewing


def runs_and_time(summary):
    return [number(each) for each in re.match(r"(\S+) runs?, (\S+) µs", summary).groups()]


def rows_in(text, **form):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff")), **form))


def test_steps_add_up_to_the_whole(tmp_path):
    simulate(tmp_path, "")
    with viewing(tmp_path) as viewer:
        seen = play("sumsOfSlices", viewer, "Step 1,Step 2,Step 3")
    runs, times = zip(*map(runs_and_time, seen["sums"]), strict=True)
    assert runs == (128, 128, 128) and [384, sum(times)] == runs_and_time(seen["whole"])
    assert "48 collectives" in seen["whole"] and seen["share"] == "Share, with collectives"


def test_the_viewer_the_command_sql_and_python_agree(shared):
    path = results_of(shared, "train-2rank-text").parent
    name = "Optimizer.step#SGD.step"
    query = f"SELECT kernels, forward_device_us FROM modules WHERE name = '{name}'"
    with viewing(path) as viewer:
        (summary,) = play("sumsOfSlices", viewer, name)["sums"]
        (in_page,) = play("queries", viewer, query)["shown"]
    sys.path.insert(0, str(binary().parents[1] / "python"))
    table = importlib.import_module("npuprof").open(path)["modules"]
    in_report = next(each for each in report(path)["modules"] if each["name"] == name)
    keys = ("kernels", "forward_device_us")
    answers = (
        runs_and_time(summary),
        in_page,
        ask("sql", path, query)[0].values(),
        [in_report[key] for key in keys],
        [table.column(key)[table.column("name").index(name)] for key in keys],
    )
    assert [list(map(float, each)) for each in answers] == [[4, 2258.505]] * len(answers)


@pytest.mark.parametrize("form", ["text", "db"])
def test_an_operator_has_the_vendors_stack_and_types(form, shared):
    with viewing(results_of(shared, f"train-2rank-{form}").parent) as viewer:
        seen = play("stackAndTypes", viewer, "aten::conv2d")
    events = json.loads((results_of(shared, "train-2rank-text") / "trace_view.json").read_text())
    theirs = next(each["args"] for each in events if each["name"] == "aten::conv2d")
    assert seen["frames"] == re.split(r";\s*", theirs["Call stack"].strip())
    assert seen["types"].startswith("float;")


def test_sql_keeps_its_digits_and_saves_every_row_as_text(tmp_path):
    folder = write_kernels(tmp_path, in_a_row([[("=1+1", 5)] * 1500]))
    with viewing(folder) as viewer:
        seen = play("queries", viewer, "SELECT name, -0.000444 AS small FROM kernels")
    assert seen["shown"] == [["=1+1", "-0.000444"]] * 1000
    assert rows_in(seen["saved"]) == [{"name": "'=1+1", "small": "-0.000444"}] * 1500


def test_the_report_counts_time_as_the_timeline_does(shared):
    with viewing(results_of(shared, "train-2rank-text").parent) as viewer:
        seen = play("reportAndTimeline", viewer)
    assert float(rows_in(seen["csv"])[0]["At (us)"]) == seen["range"][0] / 1000 > 0


def test_damage_and_a_rank_that_is_left_out_show_on_every_tab(tmp_path):
    npuprof("simulate", tmp_path, "--layers", 1, "--ranks", 4)
    first, *_, last = sorted(tmp_path.glob("PROF_*"))
    tasks = next(first.glob("device_*/data/stars_soc.data*slice_0"))
    tasks.write_bytes(tasks.read_bytes()[:-7])
    for file in last.glob("*/data/*"):
        file.unlink()
    with viewing(tmp_path) as viewer:
        assert any(last.name in line for line in play("damageOnEveryTab", viewer))


@pytest.mark.parametrize(
    ("text", "column"), [("32,9216", "Input Shapes"), ("MIX_AIV", "Accelerator Core")]
)
def test_the_filter_matches_shapes_and_cores(text, column, shared):
    results = results_of(shared, "train-2rank-text")
    with viewing(results.parent) as viewer:
        seen = play("filtersAndSaves", viewer, text)
    rows = read_csv(results / "kernel_details.csv")
    assert sum(int(row["Runs"]) for row in rows_in(seen["whole"])) == len(rows)
    wanted = sum(text in row[column] for row in rows)
    assert sum(number(row[-6]) for row in seen["rows"]) == wanted > 0
    assert sum(int(row["Runs"]) for row in rows_in(seen["copied"], delimiter="\t")) == wanted


def test_ticked_changes_give_the_commands_prediction(shared):
    path = shared.capture("910b-qwen")
    with viewing(path) as viewer:
        verdict = play("ticksChanges", viewer, "Replay a graph,Fuse RMSNorm")
    assert verdict == ask("whatif", path, "--graph", "--fix", "rms_norm")["verdict"]


def test_a_jump_shows_the_peer_and_groups_have_names(tmp_path):
    simulate(tmp_path, "--layers 1 --slow-rank 1 --framework pt")
    with viewing(tmp_path) as viewer:
        seen = play("peerBesideAFinding", viewer)
    assert sorted(seen["shown"].split(",")) == ["0", "1"]
    groups = [each for each in seen["tracks"] if each.startswith("Group")]
    assert groups and not re.search(r"\d{4}", "".join(groups))
