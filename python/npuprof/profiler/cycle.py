"""One recording, from start to stop, in a folder of the framework's form."""

from __future__ import annotations

import datetime
import gc
import json
import logging
import os
import socket
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npuprof.errors import Error
from npuprof.profiler import checks, child_threads, collector, context, info, records
from npuprof.profiler.config import Settings
from npuprof.profiler.marks import mstx
from npuprof.profiler.mindspore_hooks import MindSporeHooks
from npuprof.profiler.torch_hooks import TorchHooks

_log = logging.getLogger("npuprof")


@dataclass(frozen=True)
class Plan:
    settings: Settings
    schedule: object
    output: Path
    worker_name: str | None
    is_mindspore: bool
    uses_torch: bool
    uses_mindspore: bool
    framework_options: dict[str, object]  # Those that only a framework's own profiler serves.


def _monotonic_ns() -> int:
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)


def _create_folder(plan: Plan) -> Path:
    while True:
        stamp = datetime.datetime.now().strftime("%Y%m%d%H%M%S%f")[:-3]
        worker = plan.worker_name or socket.gethostname()
        name = f"{worker}_{os.getpid()}_{stamp}_ascend_{'ms' if plan.is_mindspore else 'pt'}"
        try:
            (plan.output / name).mkdir(mode=0o750, parents=True)
        except FileExistsError as error:
            if error.filename != str(plan.output / name):
                raise Error(f"{error.filename}: is not a folder") from error
        except OSError as error:
            raise Error(f"{plan.output}: cannot be written: {error.strerror}") from error
        else:
            return plan.output / name


class Cycle:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._rank = context.rank()
        self._step: tuple[str, int, int] | None = None
        self._collection_start_ns = 0
        self._collections = bytearray()
        self._held_steps = bytearray()  # While MindSpore has their file open.
        self._begin_ns = _monotonic_ns()
        self.torch_events: Any = None  # Once it is finished.
        self.folder = _create_folder(plan)
        options = plan.settings.collector_options()
        options["output"] = str(self.folder)
        if self._rank is not None:
            options["rank"] = self._rank
        try:
            self._capture = collector.start(options)
        except Error:
            self.folder.rmdir()
            raise
        # So that the folder of a job that is killed can be exported.
        self._write_info()
        try:
            self._hooks = TorchHooks(plan.settings) if plan.uses_torch else None
            self._mindspore = self._start_mindspore() if plan.uses_mindspore else None
        except Exception:
            collector.stop()
            raise
        self._inbox = child_threads.Inbox() if plan.uses_torch else None
        if plan.settings.experimental.gc_detect_threshold is not None:
            gc.callbacks.append(self._time_collection)

    def begin_step(self, number: int) -> None:
        name = f"ProfilerStep#{number}"
        self._step = name, self._step_clock(), mstx.range_start(name)

    def end_step(self) -> None:
        if self._step is None:
            return
        (name, start, range_id), self._step = self._step, None
        mstx.range_end(range_id)
        span, thread = (start, self._step_clock()), threading.get_native_id()
        if self._mindspore is not None:
            self._held_steps += records.mindspore_range(span, thread, name)
        elif self._plan.is_mindspore:
            self._append(records.MINDSPORE_RANGES, records.mindspore_range(span, thread, name))
        else:
            step = records.operator(span, os.getpid(), thread, {records.NAME: name})
            self._append(records.OPERATORS, step)

    def finish(self, metadata: dict[str, Any]) -> None:
        try:
            self.end_step()
            if self._plan.settings.sync_enable:
                context.synchronize()
        finally:
            self._stop_hooks()
            collector.stop()
            if self._time_collection in gc.callbacks:
                gc.callbacks.remove(self._time_collection)
        if self._hooks is not None:
            self._write_operators(self._hooks)
        if self._held_steps:
            self._append(records.MINDSPORE_RANGES, self._held_steps)
        if self._collections:
            self._append(records.COLLECTIONS, self._collections)
        if not self._plan.is_mindspore:
            # The analysers take a missing file for a loss.
            self._append(records.OPERATORS, b"")
        self._write_info()
        if metadata:
            self._write("profiler_metadata.json", "wb", json.dumps(metadata).encode())

    def _start_mindspore(self) -> MindSporeHooks | None:
        settings = self._plan.settings
        try:
            return MindSporeHooks(settings, self.folder, self._rank or 0)
        except Exception as error:
            # Its recorders are no stable interface, and the rest of the recording needs none.
            reason = f"MindSpore's recorder does not start: {error}"
            checks.refuse_if_set(settings.operator_options(), reason)
            _log.error("%s; its own ranges are not recorded", reason)
            return None

    def _stop_hooks(self) -> None:
        if self._inbox is not None:
            self._inbox.close()
        try:
            if self._hooks is not None:
                self.torch_events = self._hooks.stop()
            if self._mindspore is not None:
                self._mindspore.stop()
        except Exception:
            _log.exception("The framework's recorder does not stop; the rest is kept")

    def _write_operators(self, hooks: TorchHooks) -> None:
        if self.torch_events is None:
            return
        try:
            offset_ns = self._wall_offset_ns()
            files = hooks.encode(self.torch_events, offset_ns)
            if self._inbox is not None:
                files[records.OPERATORS] += self._inbox.encode(offset_ns, self._begin_ns)
        except Exception:
            # PyTorch's events are no stable interface, and the job matters more.
            _log.exception("PyTorch's events cannot be read; the rest of the recording is kept")
            return
        for name, data in files.items():
            self._append(name, data)

    def _step_clock(self) -> int:
        is_mindspore = self._plan.is_mindspore
        return int(collector.library().MsprofSysCycleTime()) if is_mindspore else _monotonic_ns()

    def _wall_offset_ns(self) -> int:
        """The one that the analysers add again."""
        start = json.loads((self._capture / "host" / "start_info").read_text())
        return int(start["collectionTimeBegin"]) * 1000 - int(start["clockMonotonicRaw"])

    def _time_collection(self, phase: str, _details: dict[str, int]) -> None:
        now_ns = _monotonic_ns()
        least_ms = self._plan.settings.experimental.gc_detect_threshold or 0
        if phase == "start":
            self._collection_start_ns = now_ns
        elif self._collection_start_ns and now_ns - self._collection_start_ns >= least_ms * 1e6:
            self._collections += records.COLLECTION.pack(
                os.getpid(), self._collection_start_ns, now_ns
            )

    def _write_info(self) -> None:
        plan = self._plan
        rank = (self._rank or 0) if plan.is_mindspore else self._rank
        if plan.is_mindspore:
            content = info.of_mindspore(plan.settings, plan.schedule, rank or 0)
        else:
            has_device = any(self._capture.glob("device_*"))
            content = info.of_torch(plan.settings, plan.schedule, rank, not has_device)
        name = "profiler_info.json" if rank is None else f"profiler_info_{rank}.json"
        self._write(name, "wb", json.dumps(content, indent=2).encode())

    def _append(self, name: str, data: bytes | bytearray) -> None:
        self._write(f"FRAMEWORK/{name}", "ab", data)

    def _write(self, name: str, mode: str, data: bytes | bytearray) -> None:
        """A full disk must not stop the job."""
        path = self.folder / name
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open(mode) as file:
                file.write(data)
        except OSError as error:
            _log.error("%s: cannot be written: %s", path, error.strerror)
