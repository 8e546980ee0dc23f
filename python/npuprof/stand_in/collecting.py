"""Has the real msprof run a job, with npuprof in place of its exporter.

After the job, msprof runs `PYTHON msprof.py export ...` for each capture, and --python-path may
name any program as PYTHON. Ours is a launcher of `main` below.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
from pathlib import Path

from . import script_form
from .engine import LIBRARY, StandInError

EXPORTER = LIBRARY / "exporter"


def find_real_msprof() -> str | None:
    for folder in os.get_exec_path():
        found = shutil.which("msprof", path=folder)
        # This stand-in, or another, would only pass the job back.
        if found and not (Path(found).resolve().parents[1] / LIBRARY.name / "stand_in").is_dir():
            return found
    return None


def _has_exporter(msprof: str) -> bool:
    """On a chip's own system, as on a 310B board, msprof has none, and refuses --python-path."""
    text = subprocess.run(
        [msprof, "--help"], stdin=subprocess.DEVNULL, capture_output=True, check=False
    ).stdout
    return b"--python-path" in text or b"--output" not in text


def _with_our_exporter(words: list[str]) -> list[str]:
    """msprof's options end where a word is neither an option nor its value. Of two values for one
    option it takes the later, so ours goes last."""
    end = 0
    while end < len(words) and words[end].startswith("--"):
        end += 1 if "=" in words[end] else 2
    if end > len(words):  # The last option lacks its value, which msprof will say.
        return words
    return [*words[:end], f"--python-path={EXPORTER}", *words[end:]]


def run_job(words: list[str]) -> None:
    """Becomes the real msprof, so signals and the exit status are its own."""
    msprof = find_real_msprof()
    if msprof is None:
        raise StandInError(
            "this stand-in cannot collect, and there is no real msprof on PATH; "
            "`npuprof record` needs none"
        )
    # `msprof op` is another tool, which tunes one operator.
    if words[0] != "op" and _has_exporter(msprof):
        words = _with_our_exporter(words)
    # Python ignores these, and the job would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(msprof, [msprof, *words])


def main(words: list[str]) -> int:
    """The first word is the path of the vendor's msprof.py."""
    return script_form.main(words[1:])
