"""How the viewer's page handles. The steps and most checks are in web/tests/handling.mjs."""

from decimal import Decimal

import pytest
from helpers.harness import Export
from helpers.simulated_scenarios import simulate
from helpers.viewer import number, play, viewing


@pytest.fixture(scope="module")
def qwen(shared):
    with viewing(shared.capture("910b-qwen")) as viewer:
        yield viewer


@pytest.fixture(scope="module")
def alexnet(shared):
    with viewing(shared.root / "exports/train-2rank-text") as viewer:
        yield viewer


def test_back_returns_from_a_jump_and_no_tooltip_outlives_it(qwen):
    assert play("backAfterAJump", qwen, "aclnnArange_ArangeAiCore_Range") is None


def test_search_has_durations_keys_and_the_longest(qwen, shared):
    seen = play("searchByKeys", qwen, "AiCore_Mul")
    rows = Export(shared.expected("910b-qwen")).rows("op_summary")
    durations = [
        Decimal(row["Task Duration(us)"]) for row in rows if row["Op Name"] == seen["name"]
    ]
    assert number(seen["longest"]) == max(durations)
    assert f"{len(durations)} in " in seen["line"] and "at most" in seen["line"]


def test_a_double_click_low_on_the_screen_zooms(qwen):
    seen = play("doubleClickLowOnTheScreen", qwen)
    assert seen["width"] == pytest.approx(1500 * float(number(seen["duration"])), rel=0.01)


def test_another_rank_shows_the_same_moment_and_keeps_a_draft(alexnet):
    moved = play("anotherRankKeepsZoomAndDraft", alexnet)
    first, second = (int(alexnet.outline(input)["origin"]) for input in (0, 1))
    assert moved == pytest.approx(first - second, abs=1)


def test_a_tall_track_keeps_its_name(alexnet):
    assert play("tallTrackKeepsItsName", alexnet) is None


def test_a_failed_request_can_be_made_again(alexnet):
    assert play("failedRequestsRecover", alexnet) is None


def test_two_runs_are_compared_and_no_page_names_a_flag(tmp_path):
    for name, fault in (("before", ""), ("after", "--slow-rank 0")):
        simulate(tmp_path / name, f"--layers 1 --steps 6 --chip 910a {fault}")
    with viewing(tmp_path / "before", tmp_path / "after") as viewer:
        texts = play("comparesTwoRuns", viewer)
    assert "before" in texts[2] and "after" in texts[2]
    for flag in ("--ranks", "--peak", "--all", "--html", "--run", "--step", "--repetitions"):
        assert flag not in "".join(texts)
