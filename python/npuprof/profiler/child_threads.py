"""PyTorch's operators in threads other than the one that started the profiler.

PyTorch's newer profiler exists once in a process, so these use its older one, which is per thread.
"""

from __future__ import annotations

import logging
import os
import sys
import threading
from dataclasses import dataclass
from typing import Any

from npuprof.errors import Error
from npuprof.profiler import records

_log = logging.getLogger("npuprof")
_own = threading.local()


@dataclass(frozen=True)
class _Ended:
    thread: int
    event_lists: list[list[Any]]


class Inbox:
    """Takes the events of the threads that end their part while a cycle is under way."""

    current: Inbox | None = None

    def __init__(self) -> None:
        self.ended: list[_Ended] = []
        Inbox.current = self

    def close(self) -> None:
        Inbox.current = None

    def encode(self, wall_offset_ns: int, begin_ns: int) -> bytes:
        """The operators that began in the cycle, with times on the monotonic clock."""
        return b"".join(_encode(each, wall_offset_ns, begin_ns) for each in self.ended)


def enable(record_shapes: bool, with_flops: bool) -> None:
    torch = sys.modules.get("torch")
    if torch is None:
        raise Error("enable_profiler_in_child_thread: needs PyTorch")
    if torch.autograd._profiler_enabled():
        raise Error("enable_profiler_in_child_thread: this thread is recorded already")
    native = torch._C._profiler
    flags = (record_shapes, False, False, with_flops, False)
    config = native.ProfilerConfig(native.ProfilerState.CPU, *flags, native._ExperimentalConfig())
    torch.autograd._enable_profiler_legacy(config)
    _own.is_enabled = True


def disable() -> None:
    if not vars(_own).pop("is_enabled", False):
        raise Error("disable_profiler_in_child_thread: this thread has not enabled the profiler")
    event_lists = sys.modules["torch"].autograd._disable_profiler_legacy()
    if (inbox := Inbox.current) is None:
        _log.warning("A thread's operators are dropped, as they ended outside a recording cycle")
    else:
        inbox.ended.append(_Ended(threading.get_native_id(), event_lists))


def _encode(ended: _Ended, wall_offset_ns: int, begin_ns: int) -> bytes:
    events = [event for each in ended.event_lists for event in each]
    first = next(event for event in events if event.name() == "__start_profile")
    first_ns = int(first.start_us() * 1000) - wall_offset_ns
    ends = {event.handle(): event for event in events if event.kind() == "pop"}
    encoded = []
    for event in events:
        if event.kind() != "push" or event.handle() not in ends:
            continue
        start_ns, end_ns = (
            first_ns + round(first.cpu_elapsed_us(each) * 1000)
            for each in (event, ends[event.handle()])
        )
        if start_ns < begin_ns:
            continue
        fields = {records.NAME: event.name()}
        if event.shapes():
            fields[records.SHAPES] = records.shapes_text(event.shapes())
        if event.flops():
            fields[records.FLOPS] = str(event.flops())
        # The others are PyTorch's own threads, of which it gives only its own numbers.
        thread = ended.thread if event.thread_id() == first.thread_id() else event.thread_id()
        more = event.sequence_nr(), event.fwd_thread_id(), event.scope()
        encoded.append(records.operator((start_ns, end_ns), os.getpid(), thread, fields, *more))
    return b"".join(encoded)
