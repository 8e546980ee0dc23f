"""The collector's C interface.

A runtime that finds the collector's symbols reports to it instead of to the vendor's profiler. So
the library is loaded on first use, and its symbols become global only in `claim_runtime`.
"""

from __future__ import annotations

import ctypes
import functools
import json
import logging
import os
from collections.abc import Mapping
from ctypes import c_char_p, c_int32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from npuprof.command import PROGRAM
from npuprof.errors import Error, OptionError

_NAME = "libnpuprof_collector.so"
_RUNTIME = "libruntime.so"
_WRONG_OPTIONS = 3
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "npuprofLastError": (c_char_p,),
    "npuprofStart": (c_int32, c_char_p),
    "npuprofCheckOptions": (c_int32, c_char_p),
    "npuprofDump": (c_char_p,),
    "npuprofStep": (None,),
    "MsprofGetPath": (c_char_p,),
    "MsprofSysCycleTime": (c_uint64,),
    "mstxDomainCreateA": (c_void_p, c_char_p),
    "mstxDomainMarkA": (None, c_void_p, c_char_p, c_void_p),
    "mstxDomainRangeStartA": (c_uint64, c_void_p, c_char_p, c_void_p),
    "mstxRangeEnd": (None, c_uint64),
}


def _is_loaded(name: str) -> bool:
    try:
        ctypes.CDLL(name, mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


_log = logging.getLogger("npuprof")
# A process has one collector, and `npuprof record` may have brought its own.
_was_preloaded = _is_loaded(_NAME)
_path = _NAME if _was_preloaded else str(PROGRAM.parents[1] / "lib" / _NAME)
_is_asked_for = _precedes_runtime = _was_preloaded
# It is not 0 while the collector records marks. Loading replaces it by the collector's own word.
mark_state = ctypes.c_uint32(0)


@functools.cache
def library() -> ctypes.CDLL:
    global mark_state
    try:
        loaded = ctypes.CDLL(_path, mode=os.RTLD_LOCAL)
    except OSError as error:
        raise Error(f"the collector cannot be loaded: {error}") from error
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    mark_state = ctypes.c_uint32.in_dll(loaded, "npuprofMarkState")
    return loaded


if _was_preloaded:
    library()


def is_asked_for() -> bool:
    return _is_asked_for


def claim_runtime() -> None:
    """A runtime that is loaded from now on reports to the collector. This cannot be undone."""
    global _is_asked_for, _precedes_runtime
    if _is_asked_for:
        return
    library()
    _is_asked_for, _precedes_runtime = True, not _is_loaded(_RUNTIME)
    # A runtime that is there already might bind some of its calls to each collector.
    if _precedes_runtime:
        ctypes.CDLL(_path, mode=os.RTLD_GLOBAL)


def misses_runtime() -> bool:
    """Whether the job uses the NPU's runtime, and that reports elsewhere."""
    return not _precedes_runtime and _is_loaded(_RUNTIME)


@functools.cache
def _warn_of_missed_runtime() -> None:
    _log.warning(
        "No kernels are recorded, as the NPU's runtime does not report to npuprof's collector. "
        "For that, run the job under `npuprof record --collector npuprof`"
    )


def last_error() -> str:
    return os.fsdecode(library().npuprofLastError())


def _require(code: int) -> None:
    if code != 0:
        raise (OptionError if code == _WRONG_OPTIONS else Error)(last_error())


def check(options: Mapping[str, object]) -> None:
    _require(library().npuprofCheckOptions(json.dumps(options).encode()))


def start(options: Mapping[str, object]) -> Path:
    """Gives the capture's folder."""
    _require(library().npuprofStart(json.dumps(options).encode()))
    if misses_runtime():
        _warn_of_missed_runtime()
    return Path(os.fsdecode(library().MsprofGetPath()))


def stop() -> None:
    if misses_runtime():
        _warn_of_missed_runtime()
    _require(library().npuprofStop())


def launcher_options() -> dict[str, str]:
    """What `npuprof record` was given; empty without it."""
    return dict(json.loads(os.environ.get("NPUPROF_RECORD_OPTIONS", "{}")))
