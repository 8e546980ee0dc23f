"""How each of the things that are compared is run."""

import shutil
import sys
from pathlib import Path

from measure import BenchError, Command, Cost, bytes_under, median_cost, run

TIMED_OPEN = """
import os, sys, time
sys.path.insert(0, sys.argv[1])
import npuprof
start = time.perf_counter()
assert len(npuprof.open(sys.argv[2]).kernels) > 0
seconds = time.perf_counter() - start
print(seconds, file=open(sys.argv[3], "w"))
os.wait()  # The peak of the table server counts only once it has been waited for.
"""


def time_npuprof(npuprof: Path, capture: Path, work: Path, runs: int) -> Cost:
    def once(folder: Path) -> Cost:
        seconds, peak = run([npuprof, "export", capture, "-o", folder])
        return Cost(seconds, peak, bytes_under(folder))

    median_cost(once, work, 1)  # Warms the page cache.
    return median_cost(once, work, runs)


def time_plain_write(size: int, work: Path, runs: int) -> Cost:
    def once(folder: Path) -> Cost:
        options = ["bs=1M", f"count={size}", "iflag=count_bytes"]
        seconds, peak = run(["dd", "if=/dev/zero", f"of={folder / 'zeros'}", *options])
        return Cost(seconds, peak, size)

    return median_cost(once, work, runs)


def time_open(npuprof: Path, capture: Path, work: Path, runs: int) -> Cost:
    """The first `open` of a process and its kernel table, without Python's start and imports."""

    def once(folder: Path) -> Cost:
        packages = npuprof.parents[1] / "python"
        _, peak = run([sys.executable, "-c", TIMED_OPEN, packages, capture, folder / "seconds"])
        return Cost(float((folder / "seconds").read_text()), peak, 0)

    return median_cost(once, work, runs)


def fresh_copy(capture: Path, folder: Path) -> Path:
    """The vendor's tools write into a capture, and would reuse what they find there."""
    copy = folder / capture.name
    shutil.copytree(capture, copy, copy_function=shutil.copyfile)
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o750 if path.is_dir() else 0o640)
    return copy


def time_analyser(analyser: list[str], recording: Path, work: Path, runs: int) -> Cost:
    def once(folder: Path) -> Cost:
        output = fresh_copy(recording, folder) / "ASCEND_PROFILER_OUTPUT"
        seconds, peak = run([*analyser, output.parent])
        if not all((output / name).exists() for name in ("kernel_details.csv", "trace_view.json")):
            raise BenchError(f"the analyser wrote no kernels or no timeline for {recording}")
        return Cost(seconds, peak, bytes_under(output))

    return median_cost(once, work, runs)


def time_msprof(msprof: list[str], capture: Path, work: Path, runs: int) -> Cost:
    def once(folder: Path) -> Cost:
        copy = fresh_copy(capture, folder)
        commands: list[Command] = [[*msprof, "--export=on", f"--output={copy}"]]
        if msprof[-1].endswith(".py"):
            commands = [[*msprof, "export", kind, "-dir", copy] for kind in ("timeline", "summary")]
        times, peaks = zip(*map(run, commands), strict=True)
        output = copy / "mindstudio_profiler_output"
        # It exits with 0 even when it has failed.
        if not any(output.glob("op_summary*.csv")) or not any(output.glob("msprof*.json")):
            raise BenchError(f"msprof wrote no op_summary or no timeline for {capture}")
        databases = sum(path.stat().st_size for path in copy.glob("*.db"))
        return Cost(sum(times), max(peaks), bytes_under(output) + databases)

    return median_cost(once, work, runs)
