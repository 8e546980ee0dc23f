"""The callback for the `on_trace_ready` of torch_npu and of MindSpore."""

from __future__ import annotations

import importlib
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

from npuprof.analysis import DetachedAnalysis, analyse, analyse_detached
from npuprof.errors import Error

_FRAMEWORKS = ("torch_npu", "mindspore")
_log = logging.getLogger("npuprof")


def _recorded_folder(profiler: Any) -> str:
    if hasattr(profiler, "prof_if"):
        return str(profiler.prof_if.prof_path)
    # MindSpore passes no profiler, and keeps the folder in a singleton.
    contexts = importlib.import_module("mindspore.profiler.common.profiler_context")
    return str(contexts.ProfilerContext().ascend_ms_dir)


def tensorboard_trace_handler(
    dir_name: str | os.PathLike[str] | None = None,
    worker_name: str | None = None,
    analyse_flag: bool = True,
    async_mode: bool = False,
) -> Callable[..., None]:
    """As the framework's function of this name, but npuprof does the analysis.

    With `async_mode` the job goes on at once. A failure is logged, and never stops the job.
    """
    loaded = [name for name in _FRAMEWORKS if name in sys.modules]
    if not loaded:
        raise Error("tensorboard_trace_handler: import torch_npu or mindspore first")
    folder = None if dir_name is None else os.fspath(dir_name)
    for name in loaded:
        # This is how a framework learns where to record.
        own = importlib.import_module(f"{name}.profiler").tensorboard_trace_handler
        own(dir_name=folder, worker_name=worker_name, analyse_flag=False)
    running: list[DetachedAnalysis] = []

    def on_trace_ready(profiler: Any = None) -> None:
        if not analyse_flag:
            return
        try:
            if async_mode:
                running[:] = [each for each in running if each.process.poll() is None]
                running.append(analyse_detached(_recorded_folder(profiler)))
            else:
                analyse(_recorded_folder(profiler))
        except Exception:
            _log.exception("The raw data is kept; `npuprof export` can try it again")

    return on_trace_ready
