"""Keeps the last seconds of a job in memory, and writes them when something goes wrong."""

from __future__ import annotations

import os
from pathlib import Path

from npuprof.errors import Error
from npuprof.profiler import collector, context


class FlightRecorder:
    """Records marks, what the runtime reports, and the device, but not PyTorch's operators.

    It writes on `dump()`, on the signal, and after a step that took over `slow_step_ms`. Further
    options are the collector's, such as `host_sys="cpu,mem"`.
    """

    def __init__(
        self,
        dir_name: str | os.PathLike[str] | None = None,
        seconds: float = 10,
        slow_step_ms: float | None = None,
        signal: str = "USR2",
        **options: str | float,
    ) -> None:
        self._options = {
            "output": os.fspath(dir_name or context.usual_output(".")),
            "msproftx": "on",
            "flight_seconds": seconds,
            "flight_signal": signal,
            **({} if slow_step_ms is None else {"slow_step_ms": slow_step_ms}),
            **options,
        }
        collector.check(self._options)

    def __enter__(self) -> FlightRecorder:
        self.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    def start(self) -> None:
        collector.start(self._options)
        self.step()

    def stop(self) -> None:
        collector.stop()

    @staticmethod
    def step() -> None:
        """Ends a step. Like `dump`, it also serves `npuprof record --flight`."""
        collector.library().npuprofStep()

    @staticmethod
    def dump() -> Path:
        """Gives the capture's folder."""
        path = collector.library().npuprofDump()
        if path is None:
            raise Error(collector.last_error())
        return Path(os.fsdecode(path))
