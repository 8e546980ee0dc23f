"""The callback for the `on_trace_ready` of torch_npu, of MindSpore and of npuprof's profiler.

The frameworks' releases differ in how a handler is told where to record and what was recorded:

  torch_npu 5.0.0         calls only handlers of its own class, which hold the folder's name
  torch_npu 6.0.rc1-rc3   passes the interface that has `prof_path`; rc1 has no `analyse_flag`
  torch_npu from 6.0.0    passes the profiler, whose `prof_if` is that interface
  MindSpore               passes nothing; 2.5 takes the folder only from `Profiler(output_path=)`
"""

from __future__ import annotations

import importlib
import logging
import os
import sys
from pathlib import Path
from typing import Any

from npuprof.analysis import DetachedAnalysis, analyse, analyse_detached, recorded_options
from npuprof.errors import Error

_FRAMEWORKS = ("torch_npu", "mindspore")
# With either of these set, torch_npu leaves the runtime to msprof and records nothing itself.
_MSPROF_VARIABLES = ("PROFILER_SAMPLECONFIG", "PROFILING_MODE")
_log = logging.getLogger("npuprof")


def recorded_folder(profiler: Any) -> Path:
    """Takes what a framework, or npuprof's profiler, passes to `on_trace_ready`."""
    if profiler is None:
        contexts = importlib.import_module("mindspore.profiler.common.profiler_context")
        folder = contexts.ProfilerContext().ascend_ms_dir
    elif hasattr(profiler, "analysis_options"):
        folder = profiler.folder
    elif hasattr(profiler, "_msprofiler_interface"):
        folder = profiler._msprofiler_interface.path
    else:
        folder = getattr(profiler, "prof_if", profiler).prof_path
    # An empty path would mean the current folder, with all the captures under it.
    if not folder:
        causes = (
            f", as {name} is set: msprof or `npuprof record` runs this job, and records it instead"
            for name in _MSPROF_VARIABLES
            if os.environ.get(name)
        )
        raise Error(f"the framework's profiler has recorded no folder{next(causes, '')}")
    return Path(folder)


def warn_of_old_records(profiler: Any, folder: Path) -> None:
    """The oldest releases write FRAMEWORK/ in layouts that npuprof does not read."""
    if profiler is None:
        is_old = not hasattr(sys.modules["mindspore.profiler"], "tensorboard_trace_handler")
    else:
        is_old = hasattr(profiler, "prof_path") or hasattr(profiler, "_msprofiler_interface")
    if is_old and any(folder.glob("FRAMEWORK/*")):
        _log.warning(
            "%s: npuprof exports the NPU's data, but reads the framework's operators only from "
            "%s on. The framework's own offline analysis can export those",
            folder,
            "MindSpore 2.6" if profiler is None else "torch_npu 6.0.0",
        )


def tell_framework(name: str, dir_name: str | None, worker_name: str | None) -> Any:
    """A framework learns where to record when its own handler is made. Gives that handler, or
    None for MindSpore 2.5, which has no such way."""
    own = getattr(importlib.import_module(f"{name}.profiler"), "tensorboard_trace_handler", None)
    return None if own is None else own(dir_name=dir_name, worker_name=worker_name)


class TraceHandler:
    """What `tensorboard_trace_handler` gives. npuprof's own profiler reads the folder from it."""

    def __init__(
        self, dir_name: str | None, worker_name: str | None, analyse_flag: bool, async_mode: bool
    ) -> None:
        self.dir_name = dir_name
        self.worker_name = worker_name
        self.is_unheard = False  # Whether no framework could be told the two names.
        self._analyses = analyse_flag
        self._is_async = async_mode
        self._running: list[DetachedAnalysis] = []

    def __call__(self, profiler: Any = None) -> None:
        try:
            folder = recorded_folder(profiler)
            self._warn_if_unheard(profiler, folder)
            if self._analyses:
                warn_of_old_records(profiler, folder)
                self._analyse(folder, getattr(profiler, "analysis_options", None))
        except Error as error:
            _log.error("Nothing is exported: %s", error)
        except Exception:
            _log.exception("The raw data is kept; `npuprof export` can try it again")

    def _warn_if_unheard(self, profiler: Any, folder: Path) -> None:
        if self.is_unheard and not hasattr(profiler, "analysis_options"):
            _log.warning(
                "The recording is in %s. dir_name and worker_name act only if the framework is "
                "imported before the handler is made; MindSpore 2.5 needs Profiler(output_path=)",
                folder,
            )

    def _analyse(self, folder: Path, options: dict[str, Any] | None) -> None:
        options = options or recorded_options(folder)
        if self._is_async:
            self._running = [each for each in self._running if each.process.poll() is None]
            self._running.append(analyse_detached(folder, **options))
        else:
            analyse(folder, **options)


def _as_creator(handler: TraceHandler, own: Any) -> Any:
    """For torch_npu 5.0.0. It saves a handler's attributes as JSON, so ours is in the class."""
    members = {"handler": handler, "__call__": lambda _self, profiler=None: handler(profiler)}
    own.__class__ = type("TraceHandler", (type(own),), members)
    return own


def as_handler(callback: object) -> TraceHandler | None:
    """Ours, if the callback came from `tensorboard_trace_handler`."""
    handler = getattr(callback, "handler", callback)
    return handler if isinstance(handler, TraceHandler) else None


def tensorboard_trace_handler(
    dir_name: str | os.PathLike[str] | None = None,
    worker_name: str | None = None,
    analyse_flag: bool = True,
    async_mode: bool = False,
    *,
    use_gzip: bool = False,
) -> Any:
    """As the framework's function of this name, but npuprof does the analysis.

    With `async_mode` the job goes on at once. A failure is logged, and never stops the job.
    `use_gzip` has no effect, as in torch_npu 5.0.0, the one release that takes it.
    """
    folder = os.fspath(dir_name) if isinstance(dir_name, os.PathLike) else dir_name
    handler = TraceHandler(folder, worker_name, analyse_flag, async_mode)
    handler.is_unheard = bool(folder or worker_name)
    callback = handler
    for name in _FRAMEWORKS:
        if name not in sys.modules:
            continue
        try:
            own = tell_framework(name, folder, worker_name)
        except Exception as error:
            _log.error("%s refuses %s, and uses its default folder: %s", name, folder, error)
            handler.is_unheard = False
            continue
        if own is not None:
            handler.is_unheard = False
        if hasattr(own, "create_prof_dir"):
            callback = _as_creator(handler, own)
    return callback
