"""Threads follow the CPU quota, and those that cannot start cost only speed."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from helpers.harness import Export, export, npuprof
from helpers.viewer import viewing

pytestmark = pytest.mark.skipif(
    "ASAN_OPTIONS" in os.environ, reason="a sanitizer needs terabytes and a thread of its own"
)
ADDRESS_LIMIT = ("prlimit", "--as=1500000000")


def as_a_user():
    """The kernel does not limit root's threads. This user has no other process."""
    if os.geteuid() != 0:
        return ()
    any_file = "+dac_override"
    user = f"--reuid={1_000_000 + os.getpid()}"
    return ("setpriv", user, f"--inh-caps={any_file}", f"--ambient-caps={any_file}")


def thread_limit(count):
    return (*as_a_user(), "prlimit", f"--nproc={count}")


LIMITS = {
    "address space": ADDRESS_LIMIT,
    "little address space": ("prlimit", "--as=300000000"),
    "no second thread": thread_limit(1),
    "five threads": thread_limit(5),
}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Its timeline is long enough to get a thread for its writes."""
    job = tmp_path_factory.mktemp("large") / "job"
    npuprof("simulate", job, "--ranks", 1, "--steps", 40)
    return next(job.rglob("PROF_*"))


@pytest.fixture(scope="module")
def expected(large, tmp_path_factory):
    return export(large, tmp_path_factory.mktemp("expected"), "-j", 1).contents()


@pytest.mark.parametrize("limit", LIMITS)
def test_an_export_under_a_limit_writes_the_same_files(limit, large, expected, out):
    assert export(large, out, "-j", 192, prefix=LIMITS[limit]).contents() == expected


@pytest.mark.parametrize("limit", ["address space", "no second thread"])
@pytest.mark.parametrize("command", ["check", "report", "cluster"])
def test_answers_under_a_limit_are_the_same(command, limit, large):
    limited = npuprof(command, large, "--json", "-j", 192, prefix=LIMITS[limit])
    assert limited.stdout == npuprof(command, large, "--json").stdout


@pytest.mark.parametrize("limit", LIMITS)
def test_the_viewer_serves_under_a_limit(limit, long_capture):
    with viewing(long_capture, prefix=LIMITS[limit]) as viewer:
        assert viewer.outline() and viewer.find("kernel_8999")


def test_record_exports_although_the_job_has_left_it_no_thread(long_capture, tmp_path):
    tmp_path.chmod(0o777)
    job = ("sh", "-c", 'cp -r "$0" runs/PROF_copy && prlimit --pid $PPID --nproc=1', long_capture)
    npuprof("record", "-o", "runs", "--", *job, prefix=as_a_user(), cwd=tmp_path)
    results = Export(tmp_path / "runs/PROF_copy/mindstudio_profiler_output")
    assert len(results.rows("op_summary")) == 9000


def settled_threads(viewer):
    viewer.outline()
    time.sleep(0.5)
    return len(list(Path(f"/proc/{viewer.pid}/task").iterdir()))


def test_a_quota_of_one_core_gives_the_threads_of_one_core(capture, tmp_path):
    if subprocess.call(["unshare", "--map-root-user", "--mount", "true"]) != 0:
        pytest.skip("needs a user namespace, which a chroot or a container may refuse")
    group = tmp_path / "group"
    group.mkdir()
    (group / "cpu.max").write_text("100000 100000\n")
    for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us"):
        (group / name).write_text("100000\n")
    # In a mount namespace of its own, the viewer finds that folder as its top control group.
    script = """for top in $(findmnt -n -l -t cgroup,cgroup2 -o TARGET); do
        mount --bind "$0" "$top"; done; exec "$@" """
    prefixes = {
        "quota": ("unshare", "--map-root-user", "--mount", "sh", "-ec", script, group),
        "one core": ("taskset", "-c", str(min(os.sched_getaffinity(0)))),
        "free": (),
    }
    threads = {}
    for name, prefix in prefixes.items():
        with viewing(capture, prefix=prefix) as viewer:
            threads[name] = settled_threads(viewer)
    if threads["free"] == threads["one core"]:
        pytest.skip("needs two cores")
    assert threads["quota"] == threads["one core"] < threads["free"]
