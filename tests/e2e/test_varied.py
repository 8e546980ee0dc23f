"""Recordings with many distinct kernels, streams and deep stacks, which no cache flatters."""

import subprocess

import pytest
from helpers.asking import report
from helpers.harness import binary, export
from helpers.simulated_scenarios import simulate

MIB = 1 << 20


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("varied") / "job"
    flags = (
        "--framework pt --ranks 1 --layers 32 --steps 8 --variants 5000 --streams 300 --frames 60"
    )
    return folder, simulate(folder, flags)["ranks"][0]


def test_the_export_is_right_and_the_same_on_any_number_of_threads(job, out):
    folder, truth = job
    one, many = (export(truth["capture"].parent, out / j, "-j", j) for j in ("1", "16"))
    expected, actual = one.contents(), many.contents()
    assert [name for name in expected if actual[name] != expected[name]] == []
    kernels = one.rows("kernel_details")
    assert len(kernels) == sum(each["count"] for each in truth["kernels"].values())
    assert len({row["Name"] for row in kernels}) >= 5000
    assert len({row["Stream ID"] for row in kernels}) == 300
    assert max(row["Call Stack"].count(";") for row in one.rows("operator_details")) == 59
    assert report(folder, "-j", 1) == report(folder, "-j", 16)


@pytest.mark.parametrize("form", ["db", "csv"])
def test_a_long_export_gives_the_raw_answer(form, job, out):
    folder, truth = job
    export(truth["capture"], out, "--format", form)
    raw, exported = report(folder), report(out, "-j", 7)
    for key in ("kernel_count", "computing_us"):
        assert exported[key] == pytest.approx(raw[key], rel=1e-6)
    assert exported == report(out, "-j", 1)


@pytest.mark.parametrize("threads", [2, 64])
def test_deep_stacks_stay_within_the_memory_bound(threads, tmp_path, out):
    simulate(tmp_path / "job", "--framework pt --ranks 1 --layers 32 --steps 4 --frames 300")
    raw_bytes = sum(path.stat().st_size for path in tmp_path.glob("job/**/*") if path.is_file())
    # A child's peak starts from its parent's, so a small program starts it.
    command = ["time", "-f", "%M", binary(), "export", tmp_path / "job", "-o", out, f"-j{threads}"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert int(result.stderr.splitlines()[-1]) * 1024 < raw_bytes + 100 * MIB
