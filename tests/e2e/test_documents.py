"""The answers as pages, Markdown and workbooks."""

import re

import openpyxl
import pytest
from helpers.asking import ask, in_a_row, write_kernels
from helpers.harness import npuprof
from helpers.simulated_scenarios import simulate


def write_all(folder, command, *arguments, status=0):
    files = {flag: folder / f"answer.{flag}" for flag in ("html", "markdown", "xlsx")}
    flags = [f"--{flag}={path}" for flag, path in files.items()]
    answer = ask(command, *arguments, *flags, status=status)
    sheets = {
        sheet.title: list(sheet.iter_rows()) for sheet in openpyxl.load_workbook(files["xlsx"])
    }
    return answer, files["html"].read_text(), files["markdown"].read_text(), sheets


@pytest.mark.parametrize("command", ["report", "cluster", "diff"])
def test_each_form_leads_with_the_verdict_and_names_damage(command, tmp_path):
    simulate(tmp_path / "job", "--layers 1")
    tasks = min(tmp_path.rglob("stars_soc.data*slice_0"))
    tasks.write_bytes(tasks.read_bytes()[:-7])
    paths = [tmp_path / "job"] * (2 if command == "diff" else 1)
    answer, page, markdown, sheets = write_all(tmp_path, command, *paths, status=3)
    summary = "\n".join(row[0].value or "" for row in sheets["1 Summary"])
    assert "stars_soc.data" in answer["damage"][0] and answer["verdict"] in summary
    for text in (
        page,
        markdown.replace("\\", ""),
        summary,
        npuprof(command, *paths, status=3).stdout,
    ):
        assert "Damaged: " in text and "stars_soc.data" in text
        assert text.index(answer["verdict"][:8]) < text.index("Damaged: ")


def test_names_stay_text_in_markdown_and_in_a_workbook(tmp_path):
    name = "=HYPERLINK(1)|<b>*x*"
    folder = write_kernels(tmp_path / "in", in_a_row([[(name, 5)], [(name, 6)]]))
    _, _, markdown, sheets = write_all(tmp_path, "report", folder)
    assert "<b>" not in markdown.replace("\\<", "") and "\\|" in markdown
    (rows,) = (rows for title, rows in sheets.items() if "Kernels by type" in title)
    cells = {heading.value: cell for heading, cell in zip(*rows, strict=True)}
    assert (cells["Type"].value, cells["Type"].data_type) == (name, "s")
    assert cells["Total (us)"].value == 11


@pytest.mark.parametrize("command", ["report", "cluster", "diff"])
def test_a_page_names_its_run_and_date(tmp_path, command):
    simulate(tmp_path / "nightly", "--layers 1")
    paths = [tmp_path / "nightly"] * (2 if command == "diff" else 1)
    _, page, _, _ = write_all(tmp_path, command, *paths)
    assert re.search('<h1>[^<]*nightly[^<]*</h1><p class="origin">Recorded 2026-01-01', page)


def test_a_page_of_many_ranks_stands_alone(tmp_path):
    simulate(tmp_path / "job", "--ranks 16 --layers 1")
    _, page, _, _ = write_all(tmp_path, "report", tmp_path / "job")
    assert re.search(r"Recorded 2026-01-01 .* Made by npuprof \d", page)
    assert '<a href="#terms">' in page and "8-15" in page
    assert page.count("<details><summary>Rank") == 7


def test_only_what_is_worse_than_usual_has_the_alarm_colour(tmp_path):
    counts = []
    for name, fault in (("healthy", ""), ("faulty", "--slow-link 0,1")):
        simulate(tmp_path / name, f"--ranks 4 --tensor-parallel 4 --layers 2 {fault}")
        _, page, _, _ = write_all(tmp_path, "cluster", tmp_path / name)
        counts.append(len(re.findall('<td[^>]* style="background', page)))
    assert counts[0] == 0 and counts[1] >= 2


def test_a_pipeline_stage_with_more_work_has_no_alarm_colour(tmp_path):
    simulate(tmp_path / "job", "--ranks 8 --pipeline-parallel 2 --layers 2")
    _, page, _, _ = write_all(tmp_path, "cluster", tmp_path / "job")
    assert 'class="heat"' in page and not re.search('<td[^>]* style="background', page)
