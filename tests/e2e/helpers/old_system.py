"""A system that has only glibc 2.28 and a Python from conda-forge: no compiler, and no root."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "npuprof-build"
# What qemu and the scripts that start it need. An aarch64 program can load none of it.
EMULATOR_FILES = (
    "/bin/bash",
    "/usr/bin/qemu-aarch64",
    "/lib64/ld-linux-x86-64.so.2",
    "/usr/lib/x86_64-linux-gnu",
)


def emulate(program):
    """Puts a script in the program's place, since a program under qemu cannot start another.

    The program moves to a folder beside its own, where its relative paths still hold.
    """
    moved = program.parents[1] / "emulated" / program.name
    moved.parent.mkdir(exist_ok=True)
    program.rename(moved)
    # With -0, Python takes the script for sys.executable.
    command = f'exec /usr/bin/qemu-aarch64 -0 "$0" {shlex.quote(str(moved))} "$@"'
    program.write_text(f"#!/bin/bash\n{command}\n")
    program.chmod(0o755)


def conda_python(architecture, version):
    prefix = CACHE / f"python-{version}-{architecture}"
    if not (prefix / ".complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        platform = "linux-" + architecture.replace("x86_64", "64")
        command = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "--no-pyc"]
        command += ["--platform", platform, f"python={version}", "pip"]
        subprocess.run(command, env=os.environ | {"CONDA_OVERRIDE_GLIBC": "2.28"}, check=True)
        if architecture != os.uname().machine:
            emulate(prefix / f"bin/python{version}")
        (prefix / ".complete").touch()
    return prefix


class OldSystem:
    """`prefix` starts a command in it. Only `home` is writable; `folders` are visible too."""

    def __init__(self, architecture, version, home, folders):
        # scripts/package has installed it.
        sysroot = CACHE / f"wheel-{architecture}/{architecture}-conda-linux-gnu/sysroot"
        python = conda_python(architecture, version)
        self.home, self.python = home, python / "bin/python"
        # Distributions install libgcc_s with glibc. Here only a command that asks for it gets it.
        (libgcc,) = sysroot.parents[1].glob("lib/gcc/*/*/libgcc_s.so.1")
        self.with_libgcc = {"LD_LIBRARY_PATH": str(home / "libgcc")}
        (home / "libgcc").mkdir()
        shutil.copy(libgcc, home / "libgcc")
        self.is_emulated = architecture != os.uname().machine
        words = ["bwrap", "--unshare-user", "--uid", "1000", "--die-with-parent", "--clearenv"]
        words += ["--dev", "/dev", "--ro-bind", "/proc", "/proc", "--tmpfs", "/tmp"]
        for library in (sysroot / "lib64").glob("*.so.*"):
            for folder in ("/lib", "/lib64"):
                words += ["--ro-bind", library, f"{folder}/{library.name}"]
        for path in (python, *folders, *(EMULATOR_FILES if self.is_emulated else ())):
            words += ["--ro-bind", path, path]
        words += ["--bind", home, home, "--chdir", home, "--setenv", "HOME", home]
        self.prefix = [*words, "--setenv", "PATH", home / ".local/bin"]

    def run(self, *command, **variables):
        settings = [word for item in variables.items() for word in ("--setenv", *item)]
        words = [*self.prefix, *settings, *command]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, wheel):
        copy = shutil.copy(wheel, self.home)
        self.run(self.python, "-m", "pip", "install", "--user", "--no-index", "--no-compile", copy)
        if self.is_emulated:
            (package,) = self.home.glob(".local/lib/python*/site-packages/npuprof")
            for program in (*(package / "bin").iterdir(), package / "libexec/ld.so"):
                emulate(program)
