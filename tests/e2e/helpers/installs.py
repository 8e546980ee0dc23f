"""Checks that an installed npuprof does the main job."""

import os
import subprocess
import sys

from helpers.harness import Export, export


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_program_works(program, capture, tmp_path):
    run(program, "export", capture, "-o", "installed", cwd=tmp_path)
    expected = export(capture, tmp_path / "built")
    assert Export(tmp_path / "installed").contents() == expected.contents()
    run(
        program, "record", "-o", "recorded", "--host-sys", "cpu", "--", "sleep", "0.3", cwd=tmp_path
    )
    assert list(tmp_path.glob("recorded/PROF_*/host/data/*"))


def assert_works(prefix, capture, tmp_path):
    assert_program_works(prefix / "bin/npuprof", capture, tmp_path)
    assert (prefix / "share/man/man1/npuprof.1").is_file()


def assert_python_works(prefix, capture, tmp_path):
    code = "import npuprof, sys; print(npuprof.__file__, *npuprof.analyse(sys.argv[1]).files)"
    environment = {**os.environ, "PYTHONPATH": str(prefix / "lib/python3/dist-packages")}
    printed = run(sys.executable, "-c", code, capture, cwd=tmp_path, env=environment)
    assert printed.startswith(str(prefix)) and "op_summary" in printed
