"""Decides who records: the framework's own profiler, or npuprof's collector.

The runtime reports to one collector in a process. torch_npu and MindSpore start the vendor's, and
only their own profilers note which operator launched which kernel. So they record wherever they
can, and npuprof's collector gets the runtime only when it is asked for.
"""

from __future__ import annotations

import importlib
import importlib.util
import logging
import sys

from npuprof.errors import OptionError
from npuprof.profiler import collector

TORCH_NPU, MINDSPORE = "torch_npu", "mindspore"
_log = logging.getLogger("npuprof")


def uses_ascend(name: str) -> bool:
    """Whether the job has imported that framework, and it has an NPU to run on."""
    if name == TORCH_NPU:
        npu = sys.modules.get("torch_npu.npu")
        return npu is not None and bool(npu.is_available())
    context = sys.modules.get("mindspore.context")
    return context is not None and context.get_context("device_target") == "Ascend"


def import_if_installed(name: str) -> bool:
    if name not in sys.modules and importlib.util.find_spec(name) is not None:
        try:
            importlib.import_module(name)
        except Exception as error:
            # Without CANN's libraries, torch_npu raises errors of several kinds.
            _log.warning("%s is installed, but cannot be imported: %s", name, error)
    return name in sys.modules


def choose(asked: object, prefers_mindspore: bool) -> str | None:
    """Gives the framework that is to record, or None for npuprof's collector."""
    if asked not in (None, "npuprof"):
        raise OptionError(f"collector: {asked!r} is not allowed; give 'npuprof' or None")
    if asked or collector.is_asked_for():
        return None
    used_by = {TORCH_NPU: "torch", MINDSPORE: "mindspore"}
    names = [MINDSPORE, TORCH_NPU] if prefers_mindspore else [TORCH_NPU, MINDSPORE]
    # A job that has imported neither yet, such as one that the environment profiles, may later.
    for name in [each for each in names if used_by[each] in sys.modules] or names:
        if import_if_installed(name) and uses_ascend(name):
            return name
    return None
