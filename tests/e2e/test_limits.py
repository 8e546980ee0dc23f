"""Each limit on raw input, exceeded under a cap on memory."""

import os
import resource
import struct

import pytest
from helpers.capture_builder import HOST_MAGIC, MS, NODE, RUNTIME, Capture
from helpers.harness import export, npuprof, writable_copy
from helpers.sample_builder import Sampled
from helpers.scenarios import CAPTURE_NAME
from helpers.simulated_scenarios import simulate
from helpers.torch_builder import TorchFolder
from helpers.torch_scenarios import OPERATORS

MIB, GIB = 1 << 20, 1 << 30
CAP = 256 * MIB
BEYOND_CAP = CAP + 32 * MIB
CPU_SECONDS = 60  # Ends a run that would read on and on; none comes near it.
# A sanitizer maps terabytes for itself.
IS_SANITIZED = "ASAN_OPTIONS" in os.environ


def limit_resources():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


def capped(path, out, *flags, status=3):
    return export(path, out, "-j", 2, *flags, status=status, preexec_fn=limit_resources)


def add_hole(path, size, then=b""):
    """Zeros that take no room on the disk."""
    with path.open("ab") as file:
        file.truncate(file.tell() + size)
        file.write(then)


@pytest.fixture
def kernels(capture, tmp_path):
    return export(capture, tmp_path / "sound").column("op_summary", "Op Name")


def test_a_source_over_64_gib_is_not_read(capture, kernels, out):
    add_hole(capture / "device_0/data/ffts_profile.data.0.slice_1", 64 * GIB)
    ours = capped(capture, out)
    assert "ffts_profile.data.0.slice_*: is over the limit of 64 GiB" in ours.stderr
    assert ours.column("op_summary", "Op Name") == kernels


@pytest.mark.skipif(IS_SANITIZED, reason="needs the cap")
@pytest.mark.parametrize("command", ["export", "check", "report"])
def test_a_capture_larger_than_memory_is_named_and_the_others_go_on(command, capture, out):
    large = writable_copy(capture, capture.with_name("PROF_000000_large"))
    add_hole(large / "device_0/data/stars_soc.data.0.slice_1", 40 * GIB)
    flags = ("-o", out) if command == "export" else ()
    result = npuprof(command, capture.parent, *flags, "-j", 2, status=3, preexec_fn=limit_resources)
    assert "PROF_000000_large: does not fit in memory" in result.stdout + result.stderr
    assert command != "export" or len(list(out.rglob("op_summary*"))) == 1


@pytest.mark.parametrize("name", ["info.json", "sample.json", "host_start.log"])
def test_metadata_over_16_mib(name, capture, kernels, out):
    add_hole(capture / "host" / name, 8 * GIB)
    ours = capped(capture, out)
    assert f"host/{name}: is over the 16 MiB limit" in ours.stderr
    assert ours.column("op_summary", "Op Name") == kernels


def test_metadata_nested_too_deep(capture, kernels, out):
    (capture / "host/sample.json").write_text('{"a":' + "[" * 10**6 + "]" * 10**6 + "}")
    ours = capped(capture, out)
    assert "host/sample.json: is not valid JSON" in ours.stderr and "too deep" in ours.stderr
    assert ours.column("op_summary", "Op Name") == kernels


@pytest.mark.parametrize(
    "name", ["host_start.log", "data/aging.api_event.data.slice_0.done", "collector.log"]
)
def test_metadata_of_millions_of_lines(name, capture, kernels, out):
    with (capture / "host" / name).open("a") as file:
        file.write("x\n" * 7 * MIB)
    assert capped(capture, out, status=(0, 3)).column("op_summary", "Op Name") == kernels


def test_a_dictionary_line_over_1_mib_costs_no_other(capture, kernels, out):
    path = capture / "host/data/unaging.additional.hash_dic.slice_0"
    names = path.read_bytes()
    path.write_bytes(b"7:")
    add_hole(path, BEYOND_CAP, b"\n" + names)
    ours = capped(capture, out)
    assert "hash_dic.slice_0: has 1 bad record" in ours.stderr
    assert ours.column("op_summary", "Op Name") == kernels


def test_a_line_of_samples_over_64_kib_costs_no_other(tmp_path, out):
    sampled = Sampled()
    sampled.port("nic", MS, 1000, (1, 2, 3, 4, 0, 0), (5, 6, 7, 8, 0, 0), 0)
    path = sampled.write(tmp_path / CAPTURE_NAME) / "device_0/data/nic.data.0.slice_0"
    add_hole(path, 8 * MIB, b"\n" + path.read_bytes().splitlines(keepends=True)[-1])
    ours = capped(tmp_path, out)
    assert "nic.data.0.slice_0: has 1 bad record" in ours.stderr
    assert ours.query("SELECT rxPackets FROM NIC") == [(3,), (3,)]


def test_a_record_that_claims_4_gib_costs_no_other(tmp_path, out):
    flags = "--execution replay --ranks 1 --layers 1"
    capture = simulate(tmp_path / "job", flags)["ranks"][0]["capture"]
    sound = export(capture, tmp_path / "sound")
    (path,) = capture.rglob("*variable.capture_op_info.slice_0")
    claim = struct.pack("<HHIIIQ", HOST_MAGIC, RUNTIME, 0, 1, 2**32 - 1, 0)
    path.write_bytes(claim + path.read_bytes())
    ours = capped(capture, out)
    assert "capture_op_info.slice_0: has 1 bad record" in ours.stderr
    assert ours.rows("op_summary") == sound.rows("op_summary")


def test_a_frameworks_record_that_claims_4_gib_costs_no_other(tmp_path, out):
    folder = TorchFolder(tmp_path / "worker_ascend_pt")
    folder.append(OPERATORS, struct.pack("<HI", 1, 2**32 - 1))
    folder.operator("after", 10, 20)
    assert capped(folder.path, out).column("operator_details", "Name") == ["after"]


def test_a_line_of_mindspore_over_64_mib(tmp_path, out):
    flags = "--framework ms --ranks 1 --layers 1"
    folder = simulate(tmp_path / "job", flags)["ranks"][0]["capture"].parent
    (path,) = folder.glob("FRAMEWORK/cpu_ms_memory_record*")
    add_hole(path, 8 * GIB)
    ours = capped(folder, out)
    assert "has a line of over 64 MiB" in ours.stderr and ours.rows("kernel_details")


def test_a_slice_number_in_the_billions_is_one_finding(capture, kernels, out):
    (capture / f"device_0/data/ts_track.data.0.slice_{2**32 - 1}").write_bytes(b"")
    ours = capped(capture, out)
    assert ours.stderr.count("damage: ") == 1 and f"slices up to {2**32 - 2}" in ours.stderr
    assert ours.column("op_summary", "Op Name") == kernels


def test_calls_nested_100_000_deep_are_all_exported(tmp_path, out):
    builder = Capture()
    builder.now = 3 * MS
    builder.kernel("inside")
    builder.now = 7 * MS
    for depth in range(100_000):
        builder.host.call(NODE, "launch", MS + 10 * depth, 6 * MS - 10 * depth)
    ours = capped(builder.write(tmp_path / CAPTURE_NAME), out, "--format", "db,perfetto", status=0)
    assert ours.query("SELECT count(*) FROM CANN_API") == [(100_002,)]
    assert ours.query("SELECT count(*) FROM TASK") == [(1,)]


def test_the_search_ends_32_folders_down(capture, tmp_path, out):
    deep = tmp_path.joinpath(*["d"] * 40)
    deep.mkdir(parents=True)
    capture.rename(deep / CAPTURE_NAME)
    assert "search limit of 32 folders" in capped(tmp_path / "d", out, status=1).stderr
