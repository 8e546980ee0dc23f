"""Ranks side by side, and large sources in parts, give what one thread gives."""

import os

import pytest
from helpers.harness import Export, npuprof
from helpers.simulated_scenarios import simulate

LARGE_SOURCES = ["api_event.data", "task_track", "stars_soc.data"]


def outcome(command, job, out, threads, **options):
    flags = ("-o", out) if command == "export" else ("--json",)
    result = npuprof(command, job, *flags, "-j", threads, status=(0, 3), **options)
    return result.returncode, result.stderr, result.stdout


def rows_and_damage(job, out, threads):
    result = npuprof("export", job, "-o", out, "--format", "db", "-j", threads, status=(0, 3))
    return (
        result.stderr,
        Export(out).contents(),
        npuprof("check", job, "--json", "-j", threads, status=(0, 3)).stdout,
    )


@pytest.fixture(scope="module")
def long_job(tmp_path_factory):
    job = tmp_path_factory.mktemp("long") / "job"
    simulate(job, "--ranks 1 --level 0 --layers 32 --steps 70 --variants 500")
    return job


def second_slice(job, stem):
    (path,) = job.rglob(f"*{stem}*slice_1")
    return path


@pytest.mark.parametrize("stem", LARGE_SOURCES)
def test_a_damaged_source_in_parts_loses_what_it_loses_whole(stem, long_job, out):
    path = second_slice(long_job, stem)
    sound = path.read_bytes()
    # The record that this tears spans no slice's edge, but all later ones do.
    path.write_bytes(sound[:1001] + sound[1018:])
    try:
        one, many = (rows_and_damage(long_job, out / j, j) for j in ("1", "8"))
    finally:
        path.write_bytes(sound)
    assert path.name in one[0]
    assert one == many


def test_sound_sources_in_parts_give_the_same_rows(long_job, out):
    assert all(second_slice(long_job, stem).exists() for stem in LARGE_SOURCES)
    one, many = (rows_and_damage(long_job, out / j, j) for j in ("1", "8"))
    assert one == many


def test_a_call_whose_two_events_lie_in_different_parts_is_kept(long_job, out):
    first, last = (next(long_job.rglob(f"*api_event.data.slice_{each}")) for each in (0, 1))
    sound = {path: path.read_bytes() for path in (first, last)}
    record_bytes, end_ticks, item = 40, slice(24, 32), slice(32, 40)
    start = bytearray(sound[first][:record_bytes])
    start[end_ticks], start[item] = b"\xff" * 8, (12345).to_bytes(8, "little")
    end = start[:16] + sound[last][16:24] + start[24:]
    first.write_bytes(start + sound[first][record_bytes:])
    last.write_bytes(end + sound[last][record_bytes:])
    try:
        one, many = (rows_and_damage(long_job, out / j, j) for j in ("1", "8"))
    finally:
        for path, data in sound.items():
            path.write_bytes(data)
    assert one == many
    ((longest_ns, whole_ns),) = Export(out / "8").query(
        "SELECT max(endNs - startNs), max(endNs) - min(startNs) FROM CANN_API"
    )
    assert longest_ns > whole_ns / 10


@pytest.fixture
def ranks(tmp_path):
    """One of the twelve is damaged, and one cannot be read."""
    simulate(tmp_path / "job", "--ranks 12 --layers 1")
    captures = sorted((tmp_path / "job").glob("PROF_*"))
    next(captures[3].rglob("*api_event*slice_0")).write_bytes(b"")
    for path in captures[7].rglob("info.json*"):
        path.unlink()
    return tmp_path / "job"


def test_ranks_are_exported_side_by_side_and_reported_in_order(ranks, out):
    told = {}
    for threads in ("1", "8"):
        status, errors, files = outcome("export", ranks, out / threads, threads)
        folders = [os.path.relpath(each, out / threads).split("/")[0] for each in files.split()]
        told[threads] = status, errors, folders
    assert told["1"] == told["8"]
    assert told["8"][0] == 3
    names = sorted(each.name for each in (out / "1").iterdir())
    assert len(names) == 11
    for name in names:
        assert Export(out / "1" / name).contents() == Export(out / "8" / name).contents()


def test_few_file_descriptors_mean_fewer_ranks_at_once(ranks, out):
    status, errors, _ = outcome("export", ranks, out, 16, prefix=("prlimit", "--nofile=64"))
    assert status == 3
    assert "Too many open files" not in errors


def test_damage_is_told_even_if_the_export_then_cannot_be_written(ranks, out):
    damaged = sorted(ranks.glob("PROF_*"))[3]
    errors = npuprof(
        "export", damaged, "-o", out, status=1, prefix=("prlimit", "--fsize=1000")
    ).stderr
    assert "cannot be written" in errors
    assert "api_event" in errors


def test_check_and_a_gate_say_the_same_on_many_threads(ranks, out):
    assert outcome("check", ranks, out, 1) == outcome("check", ranks, out, 8)
    one, many = (
        npuprof("diff", ranks, ranks, "--fail-above", 5, "--json", "-j", j, status=3)
        for j in (1, 8)
    )
    assert (one.stdout, one.stderr) == (many.stdout, many.stderr)
    assert "api_event" in many.stderr
