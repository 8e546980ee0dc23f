"""The tutorial's output, and the links between pages."""

import os
import re
import subprocess

import pytest
from helpers.harness import PROJECT, binary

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
