"""Passes marks and ranges to the framework's own mstx, which reports to the vendor's collector."""

from __future__ import annotations

import functools
import inspect
import logging
import sys
from typing import Any

from npuprof.profiler import collector, frameworks

_log = logging.getLogger("npuprof")
# The end of a range must go to the same framework and domain as its start.
open_ranges: dict[int, tuple[FrameworkMarks, str]] = {}


@functools.cache
def _warn_once(framework: str, lack: str) -> None:
    _log.warning("The installed %s has no mstx %s, so that is not recorded", framework, lack)


class FrameworkMarks:
    """Older releases have no domains, no streams for marks, no ranges, or no mstx at all."""

    def __init__(self, framework: str, marks: Any) -> None:
        self._framework = framework
        # In torch_npu 6.0.rc2, mark is a method of an instance.
        self._marks = None if marks is None else marks()
        self._parameters = {
            name: inspect.signature(getattr(self._marks, name)).parameters
            for name in ("mark", "range_start", "range_end")
            if hasattr(self._marks, name)
        }

    def mark(self, message: str, stream: Any, domain: str) -> None:
        self._call("mark", message, stream, domain)

    def range_start(self, message: str, stream: Any, domain: str) -> int:
        range_id = int(self._call("range_start", message, stream, domain) or 0)
        if range_id:
            open_ranges[range_id] = self, domain
        return range_id

    def range_end(self, range_id: int, domain: str) -> None:
        self._call("range_end", range_id, None, domain)

    def _call(self, name: str, first: object, stream: Any, domain: str) -> Any:
        if name not in self._parameters:
            _warn_once(self._framework, name)
            return None
        given = {}
        for option, value, usual in (("stream", stream, None), ("domain", domain, "default")):
            if option in self._parameters[name]:
                given[option] = value
            elif value != usual:
                _warn_once(self._framework, option)
        return getattr(self._marks, name)(first, **given)


_marks_of = functools.cache(FrameworkMarks)


def find() -> FrameworkMarks | None:
    """Those of the framework that the job has imported. A mark never imports one."""
    if collector.is_asked_for():
        return None
    npu, profiler = sys.modules.get("torch_npu.npu"), sys.modules.get("mindspore.profiler")
    if profiler is not None and frameworks.uses_ascend(frameworks.MINDSPORE):
        return _marks_of(frameworks.MINDSPORE, getattr(profiler, "mstx", None))
    if npu is not None:
        return _marks_of(frameworks.TORCH_NPU, getattr(npu, "mstx", None))
    return None
