"""Each way of installing runs the main job outside the checkout."""

import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers.harness import PROJECT, binary
from helpers.installs import assert_program_works, assert_python_works, assert_works, run

BUILD = binary().parents[1]
CACHE = f"npuprof-{os.getuid()}"


def test_cmake_install(capture, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    assert_works(tmp_path / "prefix", capture, tmp_path)
    assert_python_works(tmp_path / "prefix", capture, tmp_path)


def test_the_deb_names_its_libraries_and_works(capture, tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("npuprof_*.deb")
    assert "libtbb12" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_works(tmp_path / "root/usr", capture, tmp_path)
    assert_python_works(tmp_path / "root/usr", capture, tmp_path)


@pytest.fixture(scope="module")
def archive():
    return Path(run(PROJECT / "scripts/package", "bundle").strip())


@pytest.fixture
def one_file(archive, tmp_path, monkeypatch):
    """A copy under another name, for a user whose home and temporary folder are empty."""
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    for variable, folder in (("HOME", "my home"), ("TMPDIR", "temporary")):
        (tmp_path / folder).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / folder))
    built = archive.with_name(archive.name.replace(".tar.gz", ".run"))
    return Path(shutil.copy(built, tmp_path / "my npuprof"))


def test_the_bundle_loads_no_library_of_the_system(archive, capture, tmp_path):
    run("tar", "-xf", archive, "-C", tmp_path)
    prefix = tmp_path / archive.name.removesuffix(".tar.gz")
    assert_works(prefix, capture, tmp_path)
    inside = prefix / "libexec"
    # The loader's log also has the libraries that are opened while the program runs.
    tracing = os.environ | {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}
    run(prefix / "bin/npuprof", "export", capture, "-o", tmp_path / "traced", env=tracing)
    (log,) = tmp_path.glob("loader.*")
    loaded = re.findall("calling init: (/.*)", log.read_text())
    assert len(loaded) > 5 and all(path.startswith(str(inside)) for path in loaded)


def test_the_one_file_unpacks_once_into_a_private_folder(one_file, capture, tmp_path):
    assert_program_works(one_file, capture, tmp_path)
    cache = tmp_path / "my home/.cache" / CACHE
    assert len(list(cache.iterdir())) == 1 and cache.stat().st_mode & 0o777 == 0o700
    changed = cache.stat().st_mtime_ns
    assert run(one_file, "--version") == run(binary(), "--version")
    assert cache.stat().st_mtime_ns == changed


def test_the_one_file_leaves_the_job_its_input_arguments_variables_and_status(one_file, tmp_path):
    script = 'cat; printf "[%s]" "$@" "$hash" "$own" "$(umask)"; exit 7'
    done = subprocess.run(
        [one_file, "record", "-o", tmp_path / "out", "--", "sh", "-c", script, "sh", "a  *", ""],
        input="typed",
        env={**os.environ, "hash": "1", "own": "2"},
        umask=0o002,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 7 and done.stdout.startswith("typed[a  *][][1][2][0002]")


def test_a_signal_to_the_one_file_reaches_the_job(one_file, tmp_path):
    script = "trap 'exit 9' TERM; echo ready; for _ in $(seq 300); do sleep 0.1; done"
    command = [one_file, "record", "-o", tmp_path / "out", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "ready\n"
        job.send_signal(signal.SIGTERM)
        assert job.wait() == 9


def test_first_runs_at_once_share_one_copy(one_file, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        printed = set(pool.map(lambda _: run(one_file, "--version"), range(4)))
    assert printed == {run(binary(), "--version")}
    assert len(list((tmp_path / "my home/.cache" / CACHE).iterdir())) == 1
    assert not list((tmp_path / "temporary").iterdir())


def test_without_a_home_the_one_file_uses_the_temporary_folder(one_file, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(one_file))
    assert run(one_file, "--version") == run(binary(), "--version")
    cache = tmp_path / "temporary" / CACHE
    # Anyone could have made such a link.
    cache.symlink_to(cache.rename(tmp_path / "elsewhere"))
    done = subprocess.run([one_file, "--version"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (126, "")
    assert "set XDG_CACHE_HOME" in done.stderr and f"{cache}: it is a link" in done.stderr
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "chosen"))
    assert run(one_file, "--version") and (tmp_path / "chosen" / CACHE).is_dir()


def test_a_cut_one_file_says_so_and_leaves_nothing(one_file, tmp_path):
    os.truncate(one_file, one_file.stat().st_size - 4)
    done = subprocess.run([one_file, "--version"], capture_output=True, text=True, check=False)
    assert done.returncode == 126 and f"{one_file} is damaged" in done.stderr
    assert not list(tmp_path.glob(f"**/{CACHE}/*"))


def test_the_manual_page_is_current():
    current = run(sys.executable, PROJECT / "tools/manual.py", binary())
    assert (PROJECT / "packaging/npuprof.1").read_text() == current, "run tools/manual.py"
    assert ".SH EXPORT" in current and r"\-\-summary\-format" in current


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ex", ["export"]),
        ("export x --su", ["--summary-format"]),
        ("export x --ou", ["--output"]),
        ("export x --only hbm,op_su", ["hbm,op_summary"]),
        ("export PRO", []),
        ("record -- ls --ou", []),
    ],
)
def test_bash_completes_commands_options_and_keys(typed, offered):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _npuprof; echo ${COMPREPLY[*]}'
    )
    words = [PROJECT / "packaging/completion.bash", binary(), *typed.split()]
    assert run("bash", "-c", script, *words).split() == offered
