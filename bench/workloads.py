"""The captures that are timed."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import BenchError, bytes_under, run

# A real capture, and how many times it is played.
GROWN = {
    "small": ("910b-qwen", 1),
    "model": ("910b-qwen", 25),
    "counters": ("910b-level1", 200),
    "million": ("910b-qwen", 250),
}
WORKLOADS = [*GROWN, "training"]


@dataclass(frozen=True)
class Workload:
    name: str
    capture: Path
    raw_bytes: int


def capture_under(folder: Path) -> Path:
    for path in sorted(folder.rglob("PROF_*")):
        return path
    raise BenchError(f"{folder} holds no capture; --data names the folder with real captures")


@dataclass(frozen=True)
class Workloads:
    work: Path
    data: Path
    npuprof: Path
    steps: int

    def get(self, name: str) -> Workload:
        capture = capture_under(self._grown(name) if name in GROWN else self._simulated())
        label = name if name in GROWN else f"{name}, {self.steps} steps"
        return Workload(label, capture, bytes_under(capture))

    def _grown(self, name: str) -> Path:
        source, times = GROWN[name]
        real = self.data / "captures" / source
        if times == 1:
            return real
        folder = self.work / name
        if not folder.exists():
            # Under another name until it is whole, so that an interrupted run is not reused.
            partial = self.work / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            capture, grow = capture_under(real), self.data / "tools/grow"
            run([sys.executable, grow, capture, partial / capture.name, str(times)])
            partial.rename(folder)
        return folder

    def _simulated(self) -> Path:
        # Never reused, since it changes with npuprof.
        folder = self.work / "training"
        shutil.rmtree(folder, ignore_errors=True)
        run([self.npuprof, "simulate", folder, "--ranks", "4", "--steps", str(self.steps)])
        return folder
