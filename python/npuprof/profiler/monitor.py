"""Starts captures in a running job, when a file changes or the monitor daemon asks."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import json
import logging
import os
import queue
import threading
import time
from pathlib import Path
from typing import Any

from npuprof.errors import Error, OptionError
from npuprof.handler import TraceHandler
from npuprof.profiler import checks, context
from npuprof.profiler.profilers import Profiler
from npuprof.profiler.requests import NEXT_STEP, Request, daemon_options, read_request
from npuprof.profiler.scheduling import Schedule

CONFIG_NAME = "profiler_config.json"
_TEMPLATE = {
    "start_step": 0,
    "active": 1,
    "warmup": 0,
    "activities": ["CPU", "NPU"],
    "analyse": False,
    "record_shapes": False,
    "profile_memory": False,
    "with_stack": False,
    "experimental_config": {"profiler_level": "Level0", "mstx": False, "host_sys": []},
}
_SHORTEST_DAEMON_PAUSE = 0.01
_log = logging.getLogger("npuprof")


def uses_daemon() -> bool:
    return os.environ.get("MSMONITOR_USE_DAEMON") == "1"


class _FileSource:
    """Gives the file's content each time it has changed."""

    def __init__(self, folder: Path, interval: float) -> None:
        self.path = folder.absolute() / CONFIG_NAME
        self._interval = interval
        self._due = 0.0
        self._seen: object = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Other ranks may be doing the same.
            with contextlib.suppress(FileExistsError), self.path.open("x") as file:
                file.write(json.dumps(_TEMPLATE, indent=2))
        except OSError as error:
            raise OptionError(f"cfg_path: {folder} cannot be written: {error.strerror}") from error

    def poll(self) -> object:
        if time.monotonic() < self._due:
            return None
        self._due = time.monotonic() + self._interval
        state = self.path.stat().st_mtime_ns, self.path.read_bytes()
        if state == self._seen or not state[1]:
            return None
        self._seen = state
        return json.loads(state[1])

    def close(self) -> None:
        """There is nothing to release."""


class _DaemonSource:
    """Asks through the client that comes with the daemon, from a thread, as that may wait."""

    def __init__(self, interval: float) -> None:
        try:
            self._client = importlib.import_module("IPCMonitor").PyDynamicMonitorProxy()
        except ImportError as error:
            raise OptionError(
                "MSMONITOR_USE_DAEMON: needs msMonitor's IPCMonitor module"
            ) from error
        if not self._client.init_dyno(context.rank() or 0):
            raise Error("MSMONITOR_USE_DAEMON: the monitor daemon does not answer")
        self._messages: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._is_closed = threading.Event()
        pause = max(interval, _SHORTEST_DAEMON_PAUSE)
        self._asker = threading.Thread(target=self._ask, args=(pause,), daemon=True)
        self._asker.start()

    def _ask(self, pause: float) -> None:
        while not self._is_closed.wait(pause):
            if message := self._client.poll_dyno():
                self._messages.put(message)

    def poll(self) -> object:
        if self._messages.empty():
            return None
        message = self._messages.get()
        if "NPU_MONITOR_START" not in message:
            return daemon_options(message)
        # That is no capture: the client serves it by itself.
        pairs = (line.partition("=") for line in message.splitlines())
        self._client.enable_dyno_npu_monitor({name: value for name, sign, value in pairs if sign})
        return None

    def close(self) -> None:
        self._is_closed.set()
        self._asker.join(timeout=5)
        self._client.finalize_dyno()


class DynamicProfilerMonitor:
    """Call `step` as each step begins, or `step_begin` from a callback of MindSpore's.

    A request that cannot be served is logged with the option's name, and the job goes on.
    """

    def __init__(
        self,
        cfg_path: str | os.PathLike[str] | None = None,
        output_path: str | os.PathLike[str] | None = None,
        poll_interval: float = 2,
        **unknown: object,
    ) -> None:
        checks.refuse_unknown(unknown)
        interval = checks.number("poll_interval", poll_interval)
        self._source: _FileSource | _DaemonSource
        if cfg_path is not None:
            self._source = _FileSource(Path(cfg_path), interval)
        elif uses_daemon():
            self._source = _DaemonSource(interval)
        else:
            raise OptionError("cfg_path: give a folder, or set MSMONITOR_USE_DAEMON=1")
        self._output = Path(output_path or context.usual_output("dyn_profile_data")).absolute()
        self.step_num = 0
        self._request: Request | None = None
        self._profiler: Profiler | None = None
        self._steps_left = 0
        self._complaint = ""
        self._is_closed = False
        atexit.register(self.close)

    def step(self) -> None:
        self.step_num += 1
        try:
            self._advance()
            if self._profiler is None and not self._is_closed:
                self._serve()
        except Exception as error:
            if str(error) != self._complaint:
                _log.error("The request for a capture is refused: %s", error)
            self._complaint = str(error)

    def start(self, config_path: str | os.PathLike[str] | None = None) -> None:
        """Starts now with a file's options, whatever its start_step."""
        if self._profiler is not None:
            raise Error("a capture is under way")
        if config_path is None:
            if not isinstance(self._source, _FileSource):
                raise OptionError("config_path: is needed with the daemon")
            config_path = self._source.path
        options = json.loads(Path(config_path).read_bytes())
        options.pop("stop_step", None)
        request = read_request({**options, "start_step": NEXT_STEP})
        if request is not None:
            self._begin(request)

    def close(self) -> None:
        self._end()
        if not self._is_closed:
            self._source.close()
        self._is_closed = True

    def step_begin(self, run_context: Any) -> None:
        self.step_num = run_context.original_args().cur_step_num - 1
        self.step()

    def on_train_end(self, _run_context: Any) -> None:
        self._end()

    def _advance(self) -> None:
        if self._profiler is None:
            return
        self._steps_left -= 1
        if self._steps_left == 0:
            self._end()
        else:
            self._profiler.step()

    def _end(self) -> None:
        profiler, self._profiler = self._profiler, None
        if profiler is not None:
            profiler.stop()

    def _serve(self) -> None:
        if (given := self._source.poll()) is not None:
            self._request = None
            self._complaint = ""
            self._request = read_request(given)
        request = self._request
        if request is None or request.start_step > self.step_num:
            return
        self._request = None
        if request.start_step not in (NEXT_STEP, self.step_num):
            raise OptionError(
                f"start_step: {request.start_step} has passed; the job is at step {self.step_num}"
            )
        self._begin(request)

    def _begin(self, request: Request) -> None:
        rank = context.rank() or 0
        if request.ranks is not None and rank not in request.ranks:
            return
        steps = request.warmup + request.active
        name = f"rank{rank}_start{self.step_num}_stop{self.step_num + steps - 1}"
        folder = str(Path(request.output or self._output, name))
        own = {
            "start_profile": False,
            "schedule": Schedule(wait=0, warmup=request.warmup, active=request.active, repeat=1),
            "on_trace_ready": TraceHandler(folder, None, request.analyses, request.is_async),
        }
        checks.refuse_unknown(dict.fromkeys(own.keys() & request.options.keys()))
        profiler = Profiler(**request.options, **own)
        for key, value in request.metadata.items():
            profiler.add_metadata_json(key, json.dumps(value))
        profiler.first_step = self.step_num
        profiler.start()
        self._profiler, self._steps_left = profiler, steps
