"""Read raw Ascend NPU captures, with no vendor software. npuprof.profiler records them."""

import importlib
from typing import Any

from npuprof._version import __version__
from npuprof.analysis import Analysis, DetachedAnalysis, analyse, analyse_detached
from npuprof.answers import Answer, cluster, diff, kernels, report, sql, whatif
from npuprof.errors import DamageWarning, Error, OptionError
from npuprof.handler import tensorboard_trace_handler
from npuprof.recording import Finding, MarkedRange, Recording, find, open
from npuprof.table import Table

__all__ = [
    "Analysis",
    "Answer",
    "DamageWarning",
    "DetachedAnalysis",
    "Error",
    "Finding",
    "MarkedRange",
    "OptionError",
    "Recording",
    "Table",
    "__version__",
    "analyse",
    "analyse_detached",
    "cluster",
    "diff",
    "find",
    "kernels",
    "open",
    "report",
    "sql",
    "tensorboard_trace_handler",
    "whatif",
]


def __getattr__(name: str) -> Any:
    """The profiler is imported on first use, as the environment may ask it to start recording."""
    if name not in ("profiler", "profile", "Profiler", "schedule", "mstx"):
        raise AttributeError(f"module 'npuprof' has no attribute {name!r}")
    profiler = importlib.import_module("npuprof.profiler")
    return profiler if name == "profiler" else getattr(profiler, name)
