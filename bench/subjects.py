"""How each of the three things that are compared is run."""

import shutil
from pathlib import Path

from measure import BenchError, Command, Cost, bytes_under, median_cost, run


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


def time_msprof(msprof: list[str], capture: Path, work: Path, runs: int) -> Cost:
    def once(folder: Path) -> Cost:
        # It writes into the capture, and would reuse what it finds there.
        copy = shutil.copytree(capture, folder / capture.name, copy_function=shutil.copyfile)
        for path in (copy, *copy.rglob("*")):
            path.chmod(0o750 if path.is_dir() else 0o640)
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
