"""Runs npuprof."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

LIBRARY = Path(__file__).resolve().parents[1]
LOST_DATA = 3


class StandInError(Exception):
    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def npuprof(command: str, folder: Path, *options: str) -> str:
    """Returns what it printed. A salvaged export is a success here, since frameworks would drop
    it otherwise; its warnings go to standard error."""
    arguments = [LIBRARY / "npuprof", command, folder.absolute(), "--captures-only", *options]
    done = subprocess.run(list(map(str, arguments)), stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, LOST_DATA):
        raise StandInError("", max(done.returncode, 1))
    return os.fsdecode(done.stdout)


def check(folder: Path) -> list[dict[str, Any]]:
    captures = json.loads(npuprof("check", folder, "--json"))["captures"]
    return [capture for capture in captures if capture["status"] != "unreadable"]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise StandInError(f"{path}: is not valid JSON: {error}") from error


def exit_status(work: Callable[[], None]) -> int:
    try:
        work()
    except (StandInError, OSError) as error:
        if str(error):
            print(f"msprof: error: {error}", file=sys.stderr)
        return getattr(error, "status", 1)
    return 0
