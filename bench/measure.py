"""The time and peak memory of whole processes."""

import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class BenchError(Exception):
    """A figure cannot be taken."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int
    written_bytes: int


def bytes_under(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def run(command: Command) -> tuple[float, int]:
    """Return seconds and peak bytes. Linux counts a child's peak from ours, about 15 MiB."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            output = log.read()[-2000:].decode(errors="replace")
            line = shlex.join(map(str, command))
            raise BenchError(f"{line} ended with status {process.returncode}:\n{output}")
    return seconds, usage.ru_maxrss * 1024


def median_cost(once: Callable[[Path], Cost], work: Path, runs: int) -> Cost:
    """Give each run a fresh folder."""
    # The kernel would otherwise write a new input to disk during the runs.
    os.sync()
    costs = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory(dir=work, prefix="run-") as folder:
            costs.append(once(Path(folder)))
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        max(cost.peak_bytes for cost in costs),
        costs[-1].written_bytes,
    )
