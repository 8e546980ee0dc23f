"""Runs the commands and the Python that the docs show, on inputs with the names that they use."""

import re
import shutil
import subprocess

import pytest
from helpers.harness import PROJECT, binary, npuprof
from helpers.needs import python_with_data_frames
from helpers.simulated_scenarios import simulate

PACKAGES = binary().parents[1] / "python"
MARKS = ("# Needs an NPU.", "# Needs a cluster.", "# 需要 NPU。")
# test_wheel.py installs the wheel, and .ci/run calls the README's two scripts.
RUN_ELSEWHERE = ("pip install --no-index", "scripts/demo", "scripts/test")
# What the examples take for granted.
PRELUDE = """
import npuprof
loader = range(6)
def train(batch): pass
"""
SHELL_PRELUDE = """
set -e
python3() { /usr/bin/python3 "$@"; }
npuprof-install-msprof() { python3 -m npuprof.stand_in.install --npuprof "$NPUPROF" "$@"; }
"""


def blocks(language):
    found = {}
    for page in sorted([PROJECT / "README.md", *PROJECT.glob("docs/**/*.md")]):
        texts = re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
        if texts := [text for text in texts if not text.startswith(MARKS)]:
            found[str(page.relative_to(PROJECT))] = "".join(texts)
    return found


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    simulate(folder / "run", "--framework pt --layers 2 --steps 5")
    for name in ("result", "before", "after", "main", "branch"):
        simulate(folder / name, "--framework pt --layers 2 --steps 5 --ranks 1")
    capture = simulate(folder / "plain", "--ranks 1 --layers 1")["ranks"][0]["capture"]
    capture.rename(folder / "PROF_000001_x")
    shutil.make_archive(folder / "run", "gztar", folder / "run")
    npuprof("export", folder / "main", "-o", folder / "exported")
    shutil.copy(next(folder.rglob("kernel_details.csv")), folder)
    (folder / "train.py").write_text("print('trained')")
    (folder / "bin").mkdir()
    (folder / "bin/python").symlink_to("/usr/bin/python3")
    return folder


@pytest.fixture
def options(inputs, tmp_path):
    folder = shutil.copytree(inputs, tmp_path / "here", symlinks=True)
    path = f"{binary().parent}:{folder}/bin:/usr/bin:/bin"
    names = {"PATH": path, "PYTHONPATH": str(PACKAGES), "NPUPROF": str(binary())}
    return {"cwd": folder, "env": names, "text": True}


def run_in_shell(lines, options):
    for line in [line for line in lines if line.startswith("npuprof view")]:
        with subprocess.Popen(
            f"exec {line}", shell=True, stdout=subprocess.PIPE, **options
        ) as viewer:
            address = viewer.stdout.readline()
            viewer.terminate()
        assert address.startswith("http://127.0.0.1:"), line
    others = [line for line in lines if not line.startswith(("npuprof view", *RUN_ELSEWHERE))]
    subprocess.run(["bash", "-xc", SHELL_PRELUDE + "\n".join(others)], check=True, **options)


@pytest.mark.parametrize("page", blocks("sh"))
def test_the_commands_of_a_page_succeed(page, options):
    run_in_shell(blocks("sh")[page].splitlines(), options)


def test_the_commands_that_replace_the_vendors_succeed(options):
    lines = re.findall(r"`(npuprof \w+ [^`]+)`", (PROJECT / "docs/migrating.md").read_text())
    assert len(lines) > 5
    paths = {"DIR": "run", "BEFORE": "before", "AFTER": "after"}
    run_in_shell([" ".join(paths.get(w, w) for w in line.split()) for line in lines], options)


@pytest.mark.parametrize("page", blocks("python"))
def test_the_python_of_a_page_runs(page, options):
    python = python_with_data_frames()
    subprocess.run([python, "-c", PRELUDE + blocks("python")[page]], check=True, **options)
