"""Profiling that environment variables ask for."""

from __future__ import annotations

import atexit
import functools
import importlib
import json
import os
import sys
import weakref
from typing import Any

from npuprof.errors import OptionError
from npuprof.profiler import checks, collector, dynamic_profile, frameworks
from npuprof.profiler.monitor import uses_daemon
from npuprof.profiler.profilers import Profiler


class EnvProfiler:
    """MS_PROFILER_OPTIONS holds the options of `Profiler` as JSON, and "start": true."""

    profiler: Profiler | None = None

    @classmethod
    def init_profiler(cls) -> None:
        text = os.environ.get("MS_PROFILER_OPTIONS")
        if not text or cls.profiler is not None:
            return
        try:
            options = json.loads(text)
        except ValueError as error:
            raise OptionError(f"MS_PROFILER_OPTIONS: is not JSON: {error}") from error
        if not isinstance(options, dict):
            raise OptionError("MS_PROFILER_OPTIONS: allowed is a JSON object")
        if checks.flag("start", options.pop("start", False)):
            # MindSpore reads this variable too, and starts its own profiler as it is imported.
            if frameworks.choose(options.get("collector"), True) == frameworks.MINDSPORE:
                return
            cls.profiler = Profiler(**options)
            atexit.register(cls._analyse_at_exit, os.getpid())

    @classmethod
    def _analyse_at_exit(cls, process: int) -> None:
        if os.getpid() == process:
            cls.analyse()

    @classmethod
    def analyse(cls) -> None:
        profiler, cls.profiler = cls.profiler, None
        if profiler is not None:
            profiler.analyse()


def _step_with_optimizers(path: str | None) -> None:
    """As in torch_npu, a step ends with the `step` of the optimizer that was made last."""
    base = sys.modules["torch"].optim.Optimizer
    construct = base.__init__
    latest: list[weakref.ref[Any]] = []

    def count_steps(kind: Any) -> None:
        inner = kind.step

        @functools.wraps(inner)
        def step(self: Any, *arguments: Any, **named: Any) -> Any:
            result = inner(self, *arguments, **named)
            if latest[0]() is self and type(self) is kind:
                dynamic_profile.step()
            return result

        kind.step, kind._npuprof_counts = step, True

    @functools.wraps(construct)
    def construct_and_follow(self: Any, *arguments: Any, **named: Any) -> None:
        construct(self, *arguments, **named)
        if not latest:
            # By now the job knows its rank.
            dynamic_profile.init(path)
        latest[:] = [weakref.ref(self)]
        if "_npuprof_counts" not in vars(type(self)):
            count_steps(type(self))

    base.__init__ = construct_and_follow


def _torch_npu_monitors(path: str | None) -> bool:
    """torch_npu starts a monitor of its own as it is imported: for a folder from 6.0.rc3, and for
    the daemon from 7.1.0."""
    if collector.is_asked_for() or not frameworks.import_if_installed(frameworks.TORCH_NPU):
        return False
    theirs = sys.modules.get("torch_npu.profiler._non_intrusive_profile")
    if path:
        return theirs is not None
    state = getattr(theirs, "DynamicProfilerUtils", None)
    return state is not None and bool(state.is_dyno_model())


def start_from_environment() -> None:
    path = os.environ.get("PROF_CONFIG_PATH")
    # MindSpore's jobs make their monitor themselves.
    if path or (uses_daemon() and "mindspore" not in sys.modules):
        try:
            importlib.import_module("torch")
        except ImportError as error:
            if path:
                raise OptionError("PROF_CONFIG_PATH: needs PyTorch") from error
        else:
            if not _torch_npu_monitors(path):
                _step_with_optimizers(path)
    EnvProfiler.init_profiler()
