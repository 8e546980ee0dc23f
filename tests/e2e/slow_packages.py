"""The ways of installing that need a build of their own. `scripts/test --slow` runs them."""

import os
import subprocess
import sys

from helpers.harness import PROJECT, Export, export
from helpers.installs import assert_program_works, assert_works, run


def test_pip_installs_from_a_git_url(capture, tmp_path):
    # The build backend comes from conda-forge, so that pip needs no package index.
    packages = ["python=3.11", "pip", "scikit-build-core"]
    run("micromamba", "create", "-q", "-y", "-p", tmp_path / "venv", "-c", "conda-forge", *packages)
    pip = [tmp_path / "venv/bin/pip", "install", "--no-index", "--no-build-isolation"]
    run(*pip, f"git+{PROJECT.as_uri()}")
    assert_program_works(tmp_path / "venv/bin/npuprof", capture, tmp_path)


def test_apt_accepts_the_deb(capture, tmp_path):
    package = run(PROJECT / "scripts/package", "deb").strip()
    assert "Inst npuprof" in run("apt-get", "install", "--simulate", package)
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_works(tmp_path / "root/usr", capture, tmp_path)


def test_the_aarch64_bundle_exports_what_this_build_does(capture, tmp_path):
    run("tar", "-xf", run(PROJECT / "scripts/package", "bundle-aarch64").strip(), cwd=tmp_path)
    (libexec,) = tmp_path.glob("npuprof-*-aarch64/libexec")
    program = ["qemu-aarch64", libexec / "ld.so", "--library-path", libexec, libexec / "npuprof"]
    run(*program, "export", capture, "-o", tmp_path / "arm")
    assert Export(tmp_path / "arm").contents() == export(capture, tmp_path / "built").contents()


def test_the_aarch64_wheel_passes_the_tests_of_the_wheel():
    wheel = run(PROJECT / "scripts/package", "wheel-aarch64").strip()
    tests = [sys.executable, "-m", "pytest", "-q", PROJECT / "tests/e2e/test_wheel.py"]
    subprocess.run(tests, env={**os.environ, "NPUPROF_WHEEL": wheel}, check=True)
