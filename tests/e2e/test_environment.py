"""Awkward file systems, encodings and names, and exports that cannot finish."""

import fcntl
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter

import pytest
from helpers.harness import Export, binary, export, npuprof, snapshot
from helpers.scenarios import CAPTURE_NAME, Capture

IS_ROOT = os.geteuid() == 0
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@pytest.fixture
def reference(capture, tmp_path):
    """The bytes of the capture's export, before the test changes anything."""
    return export(capture, tmp_path / "reference").contents()


@pytest.fixture
def unprivileged():
    """A command prefix under which file permissions apply, even to root."""
    if not IS_ROOT:
        return ()
    capabilities = "-dac_override,-dac_read_search"
    prefix = ("setpriv", f"--bounding-set={capabilities}", f"--inh-caps={capabilities}")
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"], check=False).returncode:
        pytest.skip("root ignores permissions, and setpriv cannot change that here")
    return prefix


@pytest.mark.parametrize("command", ["export", "check"])
def test_a_path_without_a_capture_is_a_clear_error(command, capture, tmp_path):
    (tmp_path / "empty/below").mkdir(parents=True)
    for path, cause in (
        (tmp_path / "empty", "holds no capture"),
        (tmp_path / "absent", "No such file"),
        (capture / "host", "give the folder above it"),
        (capture / "host/info.json", "has no events of a profiler"),
    ):
        result = npuprof(command, path, status=1)
        assert f"{path}: " in result.stderr
        assert cause in result.stderr
        assert result.stdout == ""


def test_read_only_input_needs_an_output_folder(capture, reference, unprivileged, out):
    paths = [capture, *capture.rglob("*")]
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    try:
        assert "-o DIR" in npuprof("export", capture, status=1, prefix=unprivileged).stderr
        assert export(capture, out, prefix=unprivileged, cwd=capture).contents() == reference
    finally:
        for path in paths:
            path.chmod(0o755)


def test_an_unreadable_slice_costs_only_its_data(capture, reference, unprivileged, out):
    (capture / "device_0/data/ffts_profile.data.0.slice_0").chmod(0)
    ours = export(capture, out, status=3, prefix=unprivileged)
    assert "ffts_profile.data.0.slice_0" in ours.stderr
    assert "Permission denied" in ours.stderr
    assert ours.contents()["task_time.csv"] == reference["task_time.csv"]


@pytest.mark.skipif(not IS_ROOT, reason="only root can give files away")
def test_foreign_owners_and_loose_modes_are_accepted(capture, reference, out):
    for path in (capture, *capture.rglob("*")):
        os.chown(path, 12345, 12345)
        path.chmod(0o777)
    assert export(capture, out).contents() == reference


def test_symbolic_links_are_followed_once(capture, reference, tmp_path, out):
    for number, part in enumerate(("host/data/aging.api_event.data.slice_0", "device_0")):
        (capture / part).symlink_to((capture / part).rename(tmp_path / f"moved_{number}"))
    links = tmp_path / "links"
    links.mkdir()
    for name, target in {
        "a": capture,
        "b": capture,
        "up": links,
        "self": "self",
        "gone": "x",
    }.items():
        (links / name).symlink_to(target)
    (tmp_path / "real_out").mkdir()
    out.symlink_to(tmp_path / "real_out")
    assert export(links, out).contents() == reference


@pytest.mark.parametrize("name", ["with space", 'it\'s "quoted"', "性能 数据", "a?b#c%20$(x)*"])
def test_any_path_works(name, capture, reference, tmp_path):
    folder = capture.parent.rename(tmp_path / name)
    ours = export(folder, tmp_path / f"{name} out")
    assert ours.contents() == reference
    assert f"{name} out" in ours.stdout
    (report,) = json.loads(npuprof("check", folder, "--json").stdout)["captures"]
    assert report["path"] == str(folder / CAPTURE_NAME)


@pytest.mark.parametrize("path", [".", "./", "../", f"../{CAPTURE_NAME}/"])
def test_relative_paths_work(path, capture, reference, out):
    assert export(path, out, cwd=capture).contents() == reference


def pretty_printed(data):
    return json.dumps(json.loads(data), indent=2).encode() + b"\n" if data[:1] == b"{" else data


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda data: BYTE_ORDER_MARK + data, id="byte order mark"),
        pytest.param(lambda data: pretty_printed(data).replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(pretty_printed, id="pretty-printed"),
    ],
)
def test_text_files_may_have_passed_through_an_editor(edit, capture, reference, out):
    for path in capture.rglob("*"):
        is_text = path.parent.name != "data" or "_dic." in path.name or path.suffix == ".done"
        if path.is_file() and is_text:
            path.write_bytes(edit(path.read_bytes()))
    assert export(capture, out).contents() == reference


HOSTILE_NAMES = [
    "=1+1",
    "+SUM(A1)",
    "-2",
    "@cell",
    "a,b",
    'say "hi"',
    "<script>alert(1)</script>",
    "back\\slash\ttab\x1b[31m",
    "'); DROP TABLE TASK; --",
    "scope:name:1",
    "矩阵乘",
    "long" * 3000,
]


def test_hostile_names_stay_text(tmp_path, out):
    builder = Capture()
    for name in (*HOSTILE_NAMES, b"bad\xffbyte"):
        builder.kernel(name)
    ours = export(builder.write(tmp_path / CAPTURE_NAME), out)
    ours.assert_well_formed()
    names = [*HOSTILE_NAMES, "bad\N{REPLACEMENT CHARACTER}byte"]
    # An apostrophe keeps a spreadsheet from running the cell.
    cells = ["'" + name if name[0] in "=+-@" else name for name in names]
    assert ours.column("op_summary", "Op Name") == cells
    assert ours.column("task_time", "kernel_name") == cells
    assert Counter(ours.column("op_statistic", "OP Type")) == Counter(cells)
    assert [e["name"] for e in ours.events() if "Task Id" in e.get("args", ())] == names
    stored = (
        "SELECT value FROM COMPUTE_TASK_INFO JOIN STRING_IDS ON id = name ORDER BY globalTaskId"
    )
    assert [name for (name,) in ours.query(stored)] == names


def test_a_kill_leaves_no_half_written_file(long_capture, tmp_path):
    whole = export(long_capture, tmp_path / "whole").contents()
    interrupted = 0
    for attempt in range(40):
        out = tmp_path / f"out_{attempt}"
        command = [binary(), "export", long_capture, "-o", out, "-j", "1"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while not out.exists() and process.poll() is None:
                time.sleep(0.0002)
            time.sleep(0.003 * interrupted)
            process.kill()
        visible = {n: data for n, data in Export(out).contents().items() if not n.startswith(".")}
        assert [name for name, data in visible.items() if data != whole[name]] == []
        interrupted += process.returncode == -signal.SIGKILL and len(visible) < len(whole)
        if interrupted == 3:
            break
    assert interrupted > 0
    assert export(long_capture, out).files().keys() == whole.keys()


def test_only_abandoned_partial_files_are_removed(capture, out):
    out.mkdir()
    held, abandoned = (out / f".npuprof-partial-{pid}-op_summary.csv.tmp" for pid in (1, 2))
    abandoned.touch()
    with held.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        export(capture, out)
    assert held.exists() and not abandoned.exists()


@pytest.mark.parametrize("formats", ["csv", "json", "db", "perfetto", "csv,json,db"])
def test_a_full_disk_leaves_the_earlier_export_as_it_was(formats, capture, long_capture, out):
    export(capture, out, "--format", formats)
    before = snapshot(out)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    flags = ("--format", formats, "--force")
    failed = export(long_capture, out, *flags, status=1, preexec_fn=limit_file_size)
    assert "cannot be written: File too large" in failed.stderr
    assert failed.stdout == ""
    assert snapshot(out) == before


def test_an_output_path_that_is_a_file_is_an_error(capture, out):
    out.write_text("mine")
    assert str(out) in export(capture, out, status=1).stderr
    assert out.read_text() == "mine"


def test_whole_numbers_in_metadata_may_have_a_point(capture, tmp_path):
    before = export(capture, tmp_path / "before").rows("op_summary")
    (path,) = capture.glob("device_*/info.json.?")
    text, count = re.subn(r'(_num"|"drvVersion"): ?(\d+)', r"\1: \2.0", path.read_text())
    path.write_text(text)
    assert count >= 3 and export(capture, tmp_path / "after").rows("op_summary") == before
