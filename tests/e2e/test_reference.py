"""docs/tables.md, against the catalogue."""

import subprocess
import sys

from helpers.harness import PROJECT, binary

PAGE = PROJECT / "docs/tables.md"


def check(page):
    command = [sys.executable, PROJECT / "tools/reference.py", "--check", "--page", page]
    return subprocess.run([*command, "--binary", binary()], capture_output=True, text=True)


def test_reference_is_up_to_date():
    result = check(PAGE)
    assert result.returncode == 0, result.stderr


def test_a_missing_column_makes_it_stale(tmp_path):
    stale = tmp_path / "tables.md"
    stale.write_text(PAGE.read_text(encoding="utf-8").replace("`hbmId`", ""), encoding="utf-8")
    assert "out of date" in check(stale).stderr
