"""Captures packed by Python's tarfile and zipfile, and timelines read back by its gzip."""

import io
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import tarfile
import time
import zipfile
import zlib

import pytest
from helpers.harness import Export, binary, export, npuprof, run_tool


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


def pack(folder, archive):
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
            for path in folder.rglob("*"):
                file.write(path, path.relative_to(folder.parent))
    else:
        # CMake has Zstandard, which Python lacks.
        flags = {".zst": ["cf", archive, "--zstd"], ".tar": ["cf", archive]}
        words = flags.get(archive.suffix, ["czf", archive])
        subprocess.run(["cmake", "-E", "tar", *words, folder.name], cwd=folder.parent, check=True)
    return archive


def add_member(tar, name, data=b"", **fields):
    member = tarfile.TarInfo(name)
    member.size = len(data)
    for key, value in fields.items():
        setattr(member, key, value)
    tar.addfile(member, io.BytesIO(data))


@pytest.mark.parametrize("name", ["run.tar.gz", "run.tgz", "run.tar.zst", "run.tar", "RUN.ZIP"])
def test_a_packed_real_capture_gives_the_vendors_results(name, shared, tmp_path, out):
    archive = pack(shared.capture("910b-level1"), tmp_path / name)
    export(archive, out)
    run_tool("compare", shared.expected("910b-level1"), out)


def test_without_an_output_the_files_go_beside_the_archive(capture, tmp_path, out):
    archive = pack(capture, tmp_path / "a run.tar.gz")
    npuprof("export", archive)
    assert Export(tmp_path / "a run_export").contents() == export(capture, out).contents()


def test_chinese_names_in_a_zip_file_are_kept_in_any_locale(capture, tmp_path):
    archive = pack(capture.parent.rename(tmp_path / "性能 数据"), tmp_path / "run.zip")
    result = npuprof("check", archive, "--json", env={**os.environ, "LC_ALL": "C"})
    (found,) = json.loads(result.stdout)["captures"]
    assert found["path"].endswith(f"/run.zip/性能 数据/{capture.name}")


def test_every_question_can_be_asked_of_an_archive(tmp_path):
    npuprof("simulate", tmp_path / "job", "--ranks", 4, "--slow-rank", 2)
    archive = pack(tmp_path / "job", tmp_path / "job.zip")
    query = "SELECT count(*), sum(duration_us) FROM kernels"
    assert npuprof("sql", archive, query).stdout == npuprof("sql", tmp_path / "job", query).stdout
    assert json.loads(npuprof("cluster", archive, "--json").stdout)["slow_ranks"] == [2]
    assert len(json.loads(npuprof("report", archive, "--json").stdout)["ranks"]) == 4
    npuprof("diff", archive, archive, "--fail-above", 0)
    refusal = npuprof("cluster", archive, "--cache", tmp_path / "cache", status=2)
    assert "need an unpacked folder" in refusal.stderr


def test_no_member_is_written_outside_the_scratch_folder(capture, tmp_path, out):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("mine")
    with tarfile.open(tmp_path / "run.tar", "w") as tar:
        tar.add(capture, capture.name)
        add_member(tar, "../../../outside/by-dots", b"x")
        add_member(tar, f"{outside}/by-root", b"x")
        add_member(tar, "link", type=tarfile.SYMTYPE, linkname=str(outside))
        add_member(tar, "link/by-link", b"x")
        add_member(tar, "hard", type=tarfile.LNKTYPE, linkname="../../../outside/kept")
        add_member(tar, "hard", b"changed")
    result = export(tmp_path / "run.tar", out, status=3)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "mine"}
    assert "run.tar: ../../../outside/by-dots: has no usable name" in result.stderr
    assert result.contents() == export(capture, tmp_path / "plain").contents()


def test_a_hard_link_is_the_file_that_it_names(capture, tmp_path, out):
    shutil.copytree(capture, capture.with_name("PROF_copy"), copy_function=os.link)
    with tarfile.open(tmp_path / "run.tar", "w") as tar:
        tar.add(capture.parent, "run")
        assert any(member.islnk() for member in tar.getmembers())
    export(tmp_path / "run.tar", out)
    assert Export(out / "PROF_copy").contents() == Export(out / capture.name).contents() != {}


@pytest.mark.parametrize("name", ["run.tar.gz", "run.zip"])
def test_a_cut_archive_gives_what_comes_before_the_cut(name, capture, tmp_path, out):
    noise = random.Random(1).randbytes(3 << 20)
    archive = tmp_path / name
    if name == "run.zip":
        with zipfile.ZipFile(pack(capture, archive), "a") as file:
            file.writestr("noise", noise)
    else:
        with tarfile.open(archive, "w:gz") as tar:
            tar.add(capture, capture.name)
            add_member(tar, "noise", noise)
    os.truncate(archive, 2 << 20)
    result = export(archive, out, status=3)
    assert f"damage: {archive}: " in result.stderr
    assert result.contents() == export(capture, tmp_path / "plain").contents()


def test_a_member_with_a_wrong_checksum_is_reported(capture, tmp_path, out):
    with zipfile.ZipFile(pack(capture, tmp_path / "run.zip"), "a") as file:
        file.writestr("notes.txt", "as it was packed")
    packed = (tmp_path / "run.zip").read_bytes()
    (tmp_path / "run.zip").write_bytes(packed.replace(b"as it was", b"AS IT WAS"))
    assert "run.zip: notes.txt: ZIP bad CRC" in export(tmp_path / "run.zip", out, status=3).stderr


def test_a_file_that_is_no_archive_is_named(tmp_path, out):
    (tmp_path / "run.zip").write_text("<html>Not found</html>")
    assert "run.zip: cannot be unpacked: " in export(tmp_path / "run.zip", out, status=1).stderr


def test_an_archive_that_expands_too_far_is_refused_before_it_is_written(tmp_path, out):
    member = tarfile.TarInfo("zeros")
    member.size = 1 << 40
    packed = zlib.compress(member.tobuf() + bytes(1 << 20), wbits=31)
    (tmp_path / "run.tar.gz").write_bytes(packed)
    assert "over 500 times its size" in export(tmp_path / "run.tar.gz", out, status=1).stderr


def test_lack_of_room_names_the_scratch_folder(long_capture, tmp_path, out):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    archive = pack(long_capture, tmp_path / "run.tar")
    assert "set TMPDIR" in export(archive, out, status=1, preexec_fn=limit).stderr


def test_the_scratch_folder_goes_after_a_kill(capture, tmp_path, scratch):
    command = [binary(), "view", pack(capture, tmp_path / "run.zip"), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as viewer:
        viewer.stdout.readline()
        unpacked = list(scratch.glob("*/run.zip/PROF_*"))
        viewer.send_signal(signal.SIGKILL)
    assert len(unpacked) == 1
    deadline = time.monotonic() + 60
    while any(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)


def only_stream(path):
    """Unlike gzip.open, this stops at the end of the first stream, as some viewers do."""
    reader = zlib.decompressobj(wbits=31)
    text = reader.decompress(path.read_bytes())
    assert reader.eof and reader.unused_data == b""
    return text


def test_the_gzipped_timeline_replaces_the_plain_one_and_has_its_bytes(long_capture, out):
    plain = export(long_capture, out).contents()["msprof.json"]
    files = export(long_capture, out, "--gzip").files()
    assert only_stream(files["msprof.json.gz"]) == plain
    assert "msprof.json" not in files
    assert "msprof.json.gz" not in export(long_capture, out).files()


def test_a_frameworks_timeline_can_be_gzipped(tmp_path, out):
    npuprof("simulate", tmp_path / "job", "--ranks", 1, "--framework", "pt")
    plain = export(tmp_path / "job", out).contents()["trace_view.json"]
    files = export(tmp_path / "job", out, "--gzip").files()
    assert only_stream(files["trace_view.json.gz"]) == plain
    assert "trace_view.json" not in files
