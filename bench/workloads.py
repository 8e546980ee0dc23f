"""The captures that are timed."""

import argparse
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import BenchError, bytes_under, run

ROOT = Path(__file__).resolve().parent.parent
# A real capture, and how many times it is played.
GROWN = {
    "small": ("910b-qwen", 1),
    "model": ("910b-qwen", 25),
    "counters": ("910b-level1", 200),
    "million": ("910b-qwen", 250),
}
# About 100,000 kernels on each rank, with the framework's own data.
FRAMEWORK_JOB = ["--layers", "32", "--steps", "111"]
FRAMEWORK_OF = {"framework": "pt", "torch": "pt", "mindspore": "ms", "varied": "pt"}
# Grown captures repeat a few dozen kernels, which flatters every cache.
VARIETY = ["--variants", "30000", "--streams", "300", "--frames", "60"]
# About 100 MiB, nearly all of it system samples.
SAMPLED_JOB = ["--system", "--sample-us", "10", "--ranks", "1", "--layers", "2", "--steps", "7"]
WORKLOADS = [*GROWN, "training", "samples", *FRAMEWORK_OF, "open"]


@dataclass(frozen=True)
class Workload:
    name: str
    capture: Path
    raw_bytes: int


def add_path_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--npuprof", type=Path, default=ROOT / "build/bin/npuprof", help="(build/bin/npuprof)")
    add("--work", type=Path, default=ROOT / "build/workloads", help="keeps the workloads for reuse")
    add(
        "--data",
        type=Path,
        default=os.environ.get("NPUPROF_TEST_DATA") or ROOT.parent / "shared",
        help="holds captures/ ($NPUPROF_TEST_DATA, or ../shared)",
    )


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
        if name in GROWN:
            capture = capture_under(self._grown(name, *GROWN[name]))
        elif name == "framework":
            capture = capture_under(self._grown(name, *GROWN["model"], with_parent=True)).parent
        elif name in FRAMEWORK_OF:
            options = ["--framework", FRAMEWORK_OF[name], *FRAMEWORK_JOB]
            options += VARIETY if name == "varied" else []
            capture = capture_under(self._simulated(name, options)).parent
        elif name == "samples":
            capture = capture_under(self._simulated(name, SAMPLED_JOB))
        elif name == "open":
            capture = capture_under(self.data / "captures/910b-matmul")
        else:
            options = ["--ranks", "4", "--steps", str(self.steps)]
            capture = capture_under(self._simulated(name, options))
            name = f"{name}, {self.steps} steps"
        return Workload(name, capture, bytes_under(capture))

    def _grown(self, name: str, source: str, times: int, with_parent: bool = False) -> Path:
        real = self.data / "captures" / source
        if times == 1:
            return real
        folder = self.work / name
        if not folder.exists():
            # Under another name until it is whole, so that an interrupted run is not reused.
            partial = self.work / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            capture, grow = capture_under(real), ROOT / "tools/grow"
            capture = capture.parent if with_parent else capture
            run([sys.executable, grow, capture, partial / capture.name, str(times)])
            partial.rename(folder)
        return folder

    def _simulated(self, name: str, options: list[str]) -> Path:
        # Never reused, since it changes with npuprof.
        folder = self.work / name
        shutil.rmtree(folder, ignore_errors=True)
        run([self.npuprof, "simulate", folder, *options])
        return folder
