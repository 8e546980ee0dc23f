"""The tutorial's output, the links between pages, and the Chinese answers."""

import os
import re
import subprocess
import unicodedata

import pytest
from helpers.asking import ask
from helpers.harness import PROJECT, binary, npuprof
from helpers.simulated_scenarios import simulate
from helpers.viewer import play, viewing

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/**/*.md")])


@pytest.mark.parametrize("page", ["tutorial.md", "zh/tutorial.md"])
def test_the_tutorial_shows_true_output(page, tmp_path):
    blocks = re.findall(r"```console\n(.*?)```", (PROJECT / "docs" / page).read_text(), re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.MULTILINE)
    assert len(steps) > 5
    names = os.environ | {"PATH": f"{binary().parent}:{os.environ['PATH']}"}
    for command, shown in steps:
        output = subprocess.check_output(command, shell=True, cwd=tmp_path, env=names, text=True)
        start = shown.removesuffix("...\n")
        assert (output if start == shown else output[: len(start)]) == start, command


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{path}#{anchor}"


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
