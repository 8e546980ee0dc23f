"""Marks and ranges. They go to npuprof's collector while that records marks, and otherwise to
the mstx of torch_npu or MindSpore, if the job has imported one."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

from npuprof.errors import OptionError
from npuprof.profiler import collector, framework_marks
from npuprof.profiler.collector import last_error, library

_pushed = threading.local()


@functools.cache
def _domain(name: str) -> int:
    handle = library().mstxDomainCreateA(_encode("domain", name))
    if handle is None:
        raise OptionError(f"domain: {last_error()}")
    return int(handle)


def _encode(option: str, text: object) -> bytes:
    if not isinstance(text, str) or "\0" in text:
        raise OptionError(f"{option}: {text!r} is not allowed; give a string without zero bytes")
    return text.encode(errors="replace")


def _address(stream: Any) -> int | None:
    if stream is None or isinstance(stream, int):
        return stream
    if hasattr(stream, "npu_stream"):
        return int(stream.npu_stream)
    raise OptionError("stream: give a stream of torch_npu, or the address of an aclrtStream")


def _stack(domain: str) -> list[int]:
    stack: list[int] = vars(_pushed).setdefault(domain, [])
    return stack


class mstx:
    @staticmethod
    def mark(message: str, stream: Any = None, domain: str = "default") -> None:
        if collector.mark_state.value:
            library().mstxDomainMarkA(
                _domain(domain), _encode("message", message), _address(stream)
            )
        elif theirs := framework_marks.find():
            theirs.mark(message, stream, domain)

    @staticmethod
    def range_start(message: str, stream: Any = None, domain: str = "default") -> int:
        """Gives 0 if the range is not recorded."""
        if not collector.mark_state.value:
            theirs = framework_marks.find()
            return theirs.range_start(message, stream, domain) if theirs else 0
        text = _encode("message", message)
        return int(library().mstxDomainRangeStartA(_domain(domain), text, _address(stream)))

    @staticmethod
    def range_end(range_id: int, domain: str = "default") -> None:
        """An id is of one range in all domains, so any thread and domain may end it."""
        if started := framework_marks.open_ranges.pop(range_id, None):
            theirs, its_domain = started
            theirs.range_end(range_id, its_domain)
        elif range_id:
            library().mstxRangeEnd(range_id)

    @staticmethod
    def range_push(message: str, stream: Any = None, domain: str = "default") -> int:
        """Gives the depth, from 0, among this thread's ranges in the domain."""
        _stack(domain).append(mstx.range_start(message, stream, domain))
        return len(_stack(domain)) - 1

    @staticmethod
    def range_pop(domain: str = "default") -> int:
        """Gives the depth of the range that it ends, or -1 if there is none."""
        if not _stack(domain):
            return -1
        mstx.range_end(_stack(domain).pop())
        return len(_stack(domain))

    @staticmethod
    @contextlib.contextmanager
    def mstx_range(message: str, stream: Any = None, domain: str = "default") -> Iterator[None]:
        """For `with`, or as a decorator."""
        range_id = mstx.range_start(message, stream, domain)
        try:
            yield
        finally:
            mstx.range_end(range_id)

    annotate = mstx_range
