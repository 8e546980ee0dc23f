"""Simulated jobs and their truth, for the benchmarks that count right answers."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DEFAULT_BINARY = Path(__file__).resolve().parent.parent / "build/bin/npuprof"


@dataclass(frozen=True)
class Simulated:
    folder: Path
    truth: Any

    def step_ns(self, first: int = 0) -> float:
        """The mean step of rank 0, from that index on."""
        steps = self.truth["ranks"][0]["steps"][first:]
        return float((steps[-1][1] - steps[0][0]) / len(steps))


def simulate(npuprof: Path, folder: Path, options: str) -> Simulated:
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.check_output([npuprof, "simulate", folder, *options.split()])
    return Simulated(folder, json.loads((folder / "truth.json").read_text()))


def ask(npuprof: Path, *arguments: str | Path) -> Any:
    command = [npuprof, *arguments, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
