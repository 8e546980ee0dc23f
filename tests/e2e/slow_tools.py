"""Each benchmark runs at its smallest and prints its results, and so does each comparison with the
vendor. No time is judged. `scripts/test --slow` runs them."""

import os
import re

import pytest
from helpers.harness import PROJECT
from helpers.installs import run

BENCHMARKS = {
    "run --runs 1 --workloads small model open --work WORK": r"\| model +\| 36 MiB",
    "answers --runs 1 --raw-ranks 8 --work WORK": r"`cluster`, 16 ranks \| \d+%",
    "scaling --runs 1 --work WORK": r"300 frames",
    "view --runs 1 --work WORK": r"\d+ MiB",
    "collector --benchmark_min_time=0.01": r"\d ns",
    "faults --jobs 2": r"no finding in 2 of 2",
    "gate --pairs 2": r"2 passed, 0 failed",
    "predictions --pairs 2": r"1 of 1 within 5%",
}
# By the variable that gives the vendor's command.
COMPARISONS = {
    "NPUPROF_MSPROF": "vendor_check.py VENDOR 310b-Memory",
    "NPUPROF_PT_ANALYSER": "framework_check.py pt VENDOR pt-fused",
    "NPUPROF_MS_ANALYSER": "framework_check.py ms VENDOR ms-fused",
    "NPUPROF_MSPROF_ANALYZE": "cluster_check.py VENDOR DATA",
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.mark.parametrize("command", BENCHMARKS)
def test_a_benchmark_prints_its_results(command, work, shared):
    name, *words = [work if word == "WORK" else word for word in command.split()]
    assert re.search(BENCHMARKS[command], run(PROJECT / "bench" / name, *words))


@pytest.mark.parametrize("variable", COMPARISONS)
def test_the_vendor_confirms_a_scenario(variable, shared):
    if variable not in os.environ:
        pytest.skip(f"needs the vendor's command in {variable}")
    values = {"VENDOR": os.environ[variable], "DATA": shared.root}
    name, *words = [values.get(word, word) for word in COMPARISONS[variable].split()]
    printed = run("/usr/bin/python3", PROJECT / "tools" / name, *words)
    assert re.search("1 of 1 scenarios match|^== ", printed, re.MULTILINE)
