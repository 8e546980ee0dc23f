"""Answers and the viewer under --lang zh."""

import json
import re
import unicodedata

import pytest
from helpers.asking import ask
from helpers.harness import npuprof, writable_copy
from helpers.simulated_scenarios import simulate
from helpers.viewer import play, viewing

ENGLISH_WORD = re.compile(r"\b(is|are|has|no|not|the|its|of|lost)\b")
# These come from simdjson and SQLite, and are quoted as they are.
LIBRARY_MESSAGE = re.compile(
    "(?<=JSON：)[^；]*|database disk image is malformed|file is not a database"
)


def width(text):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def test_chinese_changes_sentences_alone_and_tables_stay_aligned(shared):
    path = shared.root / "exports/train-2rank-db"
    english, chinese = (ask("report", path, "--lang", each)["ranks"][0] for each in ("en", "zh"))
    sentences = {"findings", "plan", "caveats", "unanswered", "memory"}
    assert {key for key in english if english[key] != chinese[key]} <= sentences
    assert [each["kind"] for each in english["findings"]] == [
        each["kind"] for each in chinese["findings"]
    ]
    lines = npuprof("report", path, "--lang", "zh").stdout.splitlines()
    start = lines.index("时间花在哪里") + 2
    assert len({width(line) for line in lines[start : start + 3]}) == 1
    assert max(map(width, lines)) <= 120
    assert not any("。 " in line for line in lines)


def test_the_viewer_speaks_chinese(tmp_path):
    simulate(tmp_path, "--layers 1")
    with viewing(tmp_path, "--lang", "zh") as viewer:
        assert "计算占" in play("verdictOn", viewer, "报告")
        assert play("headingOf", viewer, "Step 1") == "迭代 1"


def damaged_in_turn(folder):
    """Cuts each file short, then removes it, and then puts it back."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.suffix != ".done":
            sound = path.read_bytes()
            path.write_bytes(sound[: len(sound) // 2 + 1])
            yield
            path.unlink()
            yield
            path.write_bytes(sound)


def damage_in_chinese(folder):
    lines = set()
    for _ in damaged_in_turn(folder):
        result = npuprof("report", folder, "--json", "--lang", "zh", status=(0, 1, 3))
        if result.returncode != 1:
            lines.update(json.loads(result.stdout)["damage"])
    return {LIBRARY_MESSAGE.sub("", line.replace(str(folder), "")) for line in lines}


@pytest.mark.parametrize(
    "name",
    [
        "captures/910b-qwen",
        "captures/310b-level1",
        "exports/train-2rank-text",
        "exports/train-2rank-db",
    ],
)
def test_damage_to_real_data_is_told_in_chinese(name, shared, tmp_path):
    lines = damage_in_chinese(writable_copy(shared.root / name, tmp_path / "copy"))
    assert lines
    assert not [line for line in lines if ENGLISH_WORD.search(line)]


def test_damage_to_mindspores_files_is_told_in_chinese(tmp_path):
    simulate(tmp_path, "--layers 1 --framework ms")
    lines = damage_in_chinese(tmp_path)
    assert any("FRAMEWORK" in line for line in lines)
    assert not [line for line in lines if ENGLISH_WORD.search(line)]


def test_a_cached_rank_keeps_its_damage_in_both_languages(tmp_path):
    simulate(tmp_path / "job", "--layers 1 --ranks 2")
    next(tmp_path.rglob("*api_event*slice_0")).write_bytes(b"")
    flags = ("cluster", tmp_path / "job", "--cache", tmp_path / "cache", "--json")
    english = json.loads(npuprof(*flags, status=3).stdout)["damage"]
    again = npuprof(*flags, "--lang", "zh", status=3)
    assert "2 ranks came from the cache" in again.stderr
    assert "is cut short" in english[0]
    assert "被截断" in json.loads(again.stdout)["damage"][0]


def test_the_viewer_explains_damage_and_refusals_in_chinese(tmp_path):
    simulate(tmp_path, "--layers 1")
    next(tmp_path.rglob("*api_event*slice_0")).write_bytes(b"")
    with viewing(tmp_path) as viewer:
        assert viewer.open()["state"] == "open"
        page = viewer.ask("health", lang="zh")["html"]
        assert "被截断" in page
        assert not ENGLISH_WORD.search(re.sub("<[^>]*>", " ", page.replace(str(tmp_path), "")))
        assert "从小到大" in viewer.ask("open", "", status=400, part="time:5-2", lang="zh")["error"]
        assert viewer.open(part="steps:90-91")["state"] == "failed"
        assert "没有这个迭代" in viewer.ask("status", lang="zh")["error"]
