"""`profile`, as torch_npu and MindSpore have it, and MindSpore's older `Profiler`."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import inspect
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from npuprof import analysis
from npuprof.command import PROGRAM
from npuprof.errors import Error, OptionError
from npuprof.handler import as_handler
from npuprof.profiler import (
    checks,
    child_threads,
    context,
    framework_recorder,
    frameworks,
    memory_timeline,
    mindspore_hooks,
    offline,
)
from npuprof.profiler import collector as own_collector
from npuprof.profiler.config import Settings, as_experimental, take_experimental
from npuprof.profiler.cycle import Cycle, Plan
from npuprof.profiler.enums import ProfilerAction, ProfilerActivity, member, members
from npuprof.profiler.torch_hooks import TorchHooks

_MOST_METADATA_BYTES = 50 * 1024
_LONGEST_TRACE_ID = 1024
_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)
_OF_FRAMEWORKS = ("data_process", "parallel_strategy", "execution_trace_observer")
_STACK_FILES = {"self_cpu_time_total": "stacks_cpu.log", "self_npu_time_total": "stacks_npu.log"}
_log = logging.getLogger("npuprof")


def _choose_hooks(settings: Settings, prefers_mindspore: bool) -> tuple[bool, bool, bool]:
    """Whether the folder has MindSpore's form, and whether PyTorch's or MindSpore's hooks serve."""
    has_cpu = ProfilerActivity.CPU in settings.activities
    if any(settings.operator_options().values()) and "mindspore" not in sys.modules:
        with contextlib.suppress(ImportError):
            importlib.import_module("torch")
    has_torch = "torch" in sys.modules
    is_mindspore = not has_torch and (prefers_mindspore or "mindspore" in sys.modules)
    uses_mindspore = is_mindspore and has_cpu and mindspore_hooks.is_available()
    if uses_mindspore:
        foreign = {"with_flops": settings.with_flops, "with_modules": settings.with_modules}
        checks.refuse_if_set(foreign, "needs PyTorch")
    elif not (has_torch and has_cpu):
        reason = "needs PyTorch or MindSpore on Ascend, and the activity ProfilerActivity.CPU"
        checks.refuse_if_set(settings.operator_options(), reason)
        if ProfilerActivity.NPU not in settings.activities:
            checks.refuse_if_set({"profile_memory": settings.profile_memory}, reason)
    if is_mindspore:
        threshold = {"gc_detect_threshold": settings.experimental.gc_detect_threshold}
        checks.refuse_if_set(threshold, "cannot be stored in MindSpore's files")
    return is_mindspore, has_torch and has_cpu, uses_mindspore


def _of_torch_npu(method: str) -> Any:
    """That method of torch_npu's profiler, or None if npuprof's collector records."""
    if own_collector.is_asked_for() or not frameworks.uses_ascend(frameworks.TORCH_NPU):
        return None
    theirs = importlib.import_module("torch_npu.profiler").profile
    if not hasattr(theirs, method):
        raise OptionError(f"{method}: the installed torch_npu has none")
    return getattr(theirs, method)


class profile:
    """Records between `start` and `stop`, or in a `with` block.

    With a schedule, `step` ends one step and begins the next, and each cycle gives a folder.
    Where torch_npu or MindSpore runs on an NPU, its own profiler records, unless `collector` is
    "npuprof".
    """

    _prefers_mindspore = False
    _usual_output = "."

    def __init__(
        self,
        activities: object = None,
        *,
        schedule: Callable[[int], object] | None = None,
        on_trace_ready: Callable[..., object] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
        experimental_config: object = None,
        output_path: str | os.PathLike[str] | None = None,
        start_profile: bool = False,
        hbm_ddr: bool = False,
        pcie: bool = False,
        sync_enable: bool = True,
        custom_trace_id_callback: Callable[[], str] | None = None,
        collector: str | None = None,
        **others: object,
    ) -> None:
        foreign = {name: others.pop(name, None) for name in _OF_FRAMEWORKS}
        foreign = {name: value for name, value in foreign.items() if value not in (None, False)}
        checks.refuse_if_set({"use_cuda": others.pop("use_cuda", None)}, "has no meaning on an NPU")
        checks.refuse_unknown(others)
        for name, given in (("schedule", schedule), ("on_trace_ready", on_trace_ready)):
            if given is not None and not callable(given):
                raise OptionError(f"{name}: {given!r} is not allowed; give something callable")
        settings = Settings(
            members(ProfilerActivity, "activities", activities or list(ProfilerActivity)),
            as_experimental(experimental_config),
            checks.flag("record_shapes", record_shapes),
            checks.flag("profile_memory", profile_memory),
            checks.flag("with_stack", with_stack),
            checks.flag("with_flops", with_flops),
            checks.flag("with_modules", with_modules),
            checks.flag("hbm_ddr", hbm_ddr),
            checks.flag("pcie", pcie),
            checks.flag("sync_enable", sync_enable),
        )
        handler = as_handler(on_trace_ready)
        dir_name, worker_name = (handler.dir_name, handler.worker_name) if handler else (None, None)
        if dir_name is not None:
            checks.refuse_if_set({"output_path": output_path}, "cannot be given with dir_name")
        if "/" in (worker_name or ""):
            raise OptionError(f"worker_name: {worker_name!r} is not allowed; give a name without /")
        output = Path(dir_name or output_path or context.usual_output(self._usual_output))
        self._recorder: framework_recorder.FrameworkRecorder | None = None
        place = (settings, schedule, output.expanduser().absolute(), worker_name)
        if framework := frameworks.choose(collector, self._prefers_mindspore):
            self._plan = Plan(*place, framework == frameworks.MINDSPORE, False, False, foreign)
            self._recorder = framework_recorder.RECORDERS[framework](
                self._plan, lambda: self.current_action, self._take_recorded_folder
            )
        else:
            checks.refuse_if_set(foreign, "works only with the framework's own profiler")
            own_collector.check(settings.collector_options())
            if collector:
                own_collector.claim_runtime()
            self._plan = Plan(*place, *_choose_hooks(settings, self._prefers_mindspore), {})
        self.schedule = schedule
        self.on_trace_ready = on_trace_ready
        self.step_num = 0
        self.first_step = 0  # The number that the first step gets in the results.
        self.current_action = ProfilerAction.NONE
        self.folder: Path | None = None  # Of the latest cycle.
        self._metadata: dict[str, Any] = {}
        self._process = 0  # The one that started it. A child of a fork only has a copy.
        self._cycle: Cycle | None = None
        self._warm_up: TorchHooks | None = None
        self._memory_events: Any = None
        self._trace_id = ""
        self._is_cycle_named = False
        self.set_custom_trace_id_callback(custom_trace_id_callback)
        if checks.flag("start_profile", start_profile):
            self.start()

    def __enter__(self) -> profile:
        self.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    def start(self) -> None:
        if self._process == os.getpid():
            return
        if self._recorder is None:
            own_collector.library().npuprofTakeOver()
            self._enter_step()
        else:
            self._choose_action()
            self._name_recorded_cycle()
            self._recorder.start(self.first_step + self.step_num)
        self._process = os.getpid()
        atexit.register(self.stop)

    def step(self) -> None:
        if self._process != os.getpid():
            return
        if self._recorder is not None:
            self._step_recorder(self._recorder)
            return
        if self._cycle is not None:
            self._cycle.end_step()
        if self.current_action is ProfilerAction.RECORD_AND_SAVE:
            self._end_cycle()
        self.step_num += 1
        try:
            self._enter_step()
        except OptionError:
            raise
        except Error as error:
            # A disk that has filled up since the start must not end the job.
            _log.error("Step %d is not recorded: %s", self.step_num, error)

    def stop(self) -> None:
        if self._process != os.getpid():
            return
        self._process = 0
        atexit.unregister(self.stop)
        if self._recorder is not None:
            self._recorder.stop()
        self._end_warm_up()
        self._end_cycle()

    def add_metadata(self, key: str, value: str) -> None:
        """It goes into profiler_metadata.json of each later folder."""
        self._add_metadata(key, value, lambda text: text)

    def add_metadata_json(self, key: str, value: str) -> None:
        self._add_metadata(key, value, json.loads)

    def set_custom_trace_id_callback(self, callback: Callable[[], str] | None) -> None:
        """It names each later cycle, as trace_id in its metadata."""
        if callback is not None and not callable(callback):
            raise OptionError(
                f"custom_trace_id_callback: {callback!r} is not allowed; give something callable"
            )
        self._name_trace = callback

    def get_trace_id(self) -> str:
        """Of the latest cycle."""
        return self._trace_id

    @classmethod
    def enable_profiler_in_child_thread(
        cls,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
    ) -> None:
        """Records this thread's operators. They join the cycle in which it is disabled again."""
        if theirs := _of_torch_npu("enable_profiler_in_child_thread"):
            theirs(record_shapes, profile_memory, with_stack, with_flops, with_modules)
            return
        checks.refuse_if_set(
            {
                "profile_memory": profile_memory,
                "with_stack": with_stack,
                "with_modules": with_modules,
            },
            "PyTorch gives that only for the thread that starts the profiler",
        )
        child_threads.enable(
            checks.flag("record_shapes", record_shapes), checks.flag("with_flops", with_flops)
        )

    @classmethod
    def disable_profiler_in_child_thread(cls) -> None:
        if theirs := _of_torch_npu("disable_profiler_in_child_thread"):
            theirs()
            return
        context.synchronize()
        child_threads.disable()

    @property
    def analysis_options(self) -> dict[str, Any]:
        more = self._plan.settings.experimental
        return {"export_type": more.export_type, "data_simplification": more.data_simplification}

    def export_chrome_trace(self, output_path: str | os.PathLike[str]) -> None:
        """A name that ends in .gz gives a gzipped file."""
        if os.fspath(output_path).lower().endswith(".gz"):
            self._export_file("json", "trace_view.json.gz", output_path, "--gzip")
        else:
            self._export_file("json", "trace_view.json", output_path)

    def export_stacks(
        self, output_path: str | os.PathLike[str], metric: str = "self_cpu_time_total"
    ) -> None:
        if metric not in _STACK_FILES:
            raise OptionError(
                f"metric: {metric!r} is not allowed; give {' or '.join(_STACK_FILES)}"
            )
        if not self._plan.settings.with_stack:
            raise OptionError("export_stacks: needs with_stack=True")
        self._export_file("stacks", _STACK_FILES[metric], output_path)

    def export_memory_timeline(
        self, output_path: str | os.PathLike[str], device: str | None = None
    ) -> None:
        """Of the latest cycle. The name ends in .html, .json, .json.gz or raw.json.gz."""
        if missing := memory_timeline.missing_options(self._plan.settings):
            raise OptionError(f"export_memory_timeline: needs {', '.join(missing)}")
        if self._recorder is not None:
            self._recorded_folder()
            self._recorder.export_memory_timeline(os.fspath(output_path), device)
            return
        if not self._plan.uses_torch:
            raise OptionError("export_memory_timeline: needs PyTorch")
        if self._memory_events is None:
            raise Error("the profiler has not finished a recording")
        memory_timeline.export(self._memory_events, Path(output_path), device)

    def _new_trace_id(self) -> str:
        if self._name_trace is None:
            return uuid.uuid4().hex.upper()
        name = self._name_trace()
        if not isinstance(name, str) or len(name) > _LONGEST_TRACE_ID:
            raise OptionError(
                f"custom_trace_id_callback: must give a string of at most {_LONGEST_TRACE_ID} "
                "characters"
            )
        return name

    def _choose_action(self) -> ProfilerAction:
        wanted = ProfilerAction.RECORD if self.schedule is None else self.schedule(self.step_num)
        self.current_action = member(ProfilerAction, "schedule", wanted)
        return self.current_action

    def _step_recorder(self, recorder: framework_recorder.FrameworkRecorder) -> None:
        self.step_num += 1
        self._choose_action()
        try:
            recorder.step()
        except Exception:
            # A disk that has filled up since the start must not end the job.
            _log.exception("Step %d is not recorded", self.step_num)
        self._name_recorded_cycle()

    def _name_recorded_cycle(self) -> None:
        if self.current_action in _RECORDING and not self._is_cycle_named:
            self._trace_id, self._is_cycle_named = self._new_trace_id(), True

    def _take_recorded_folder(self, folder: Path) -> None:
        self._is_cycle_named = False
        framework_recorder.add_metadata(folder, self._cycle_metadata())
        self._hand_over(folder)

    def _enter_step(self) -> None:
        action = self._choose_action()
        if action is not ProfilerAction.WARMUP:
            self._end_warm_up()
        if action not in _RECORDING:
            self._end_cycle()
        elif self._cycle is None:
            self._trace_id = self._new_trace_id()
            self._cycle = Cycle(self._plan)
        if action is ProfilerAction.WARMUP and self._plan.uses_torch and self._warm_up is None:
            self._warm_up = TorchHooks(self._plan.settings)
        if self._cycle is not None and self.schedule is not None:
            self._cycle.begin_step(self.first_step + self.step_num)

    def _end_warm_up(self) -> None:
        hooks, self._warm_up = self._warm_up, None
        if hooks is not None:
            hooks.stop()

    def _end_cycle(self) -> None:
        cycle, self._cycle = self._cycle, None
        if cycle is None:
            return
        cycle.finish(self._cycle_metadata())
        if not memory_timeline.missing_options(self._plan.settings):
            self._memory_events = cycle.torch_events
        self._hand_over(cycle.folder)

    def _cycle_metadata(self) -> dict[str, Any]:
        # MindSpore's folders have no such id of their own accord.
        has_id = self._name_trace is not None or not self._plan.is_mindspore
        return {**self._metadata, **({"trace_id": self._trace_id} if has_id else {})}

    def _hand_over(self, folder: Path) -> None:
        self.folder = folder
        if self.on_trace_ready is not None:
            # MindSpore's callbacks take no argument.
            takes_profiler = bool(inspect.signature(self.on_trace_ready).parameters)
            self.on_trace_ready(*([self] if takes_profiler else []))

    def _add_metadata(self, key: object, value: object, parse: Callable[[str], object]) -> None:
        if not isinstance(key, str) or not isinstance(value, str):
            raise OptionError(f"metadata {key!r}: the key and the value must be strings")
        try:
            extended = {**self._metadata, key: parse(value)}
            size = len(json.dumps(extended, allow_nan=False))
        except ValueError as error:
            raise OptionError(f"metadata {key!r}: is not JSON: {error}") from error
        if size > _MOST_METADATA_BYTES:
            raise OptionError(
                f"metadata {key!r}: all metadata may total at most {_MOST_METADATA_BYTES} bytes"
            )
        self._metadata = extended

    def _recorded_folder(self) -> Path:
        if self.folder is None:
            raise Error("the profiler has not finished a recording")
        return self.folder

    def _export_file(
        self, form: str, name: str, output_path: str | os.PathLike[str], *flags: str
    ) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            command = [str(PROGRAM), "export", str(self._recorded_folder()), "-o", scratch]
            done = subprocess.run(
                [*command, "--format", form, *flags], capture_output=True, check=False
            )
            result = Path(scratch, "ASCEND_PROFILER_OUTPUT", name)
            if not result.exists():
                raise Error(os.fsdecode(done.stderr) or f"the recording has nothing for {name}")
            shutil.copyfile(result, output_path)


class Profiler(profile):
    """It starts at once, and takes the experimental options among the others."""

    _prefers_mindspore = True
    _usual_output = "data"

    def __init__(self, **options: Any) -> None:
        experimental = take_experimental(options)
        options.setdefault("start_profile", True)
        super().__init__(experimental_config=experimental, **options)

    def analyse(
        self,
        offline_path: str | os.PathLike[str] | None = None,
        pretty: bool = False,
        step_list: list[int] | None = None,
        mode: str = "sync",
    ) -> None:
        """Stops, and analyses the latest folder."""
        if mode not in ("sync", "async"):
            raise OptionError(f"mode: {mode!r} is not allowed; give sync or async")
        self.stop()
        run: Any = analysis.analyse if mode == "sync" else analysis.analyse_detached
        folder = offline_path or self._recorded_folder()
        run(folder, pretty=pretty, step_list=step_list, **self.analysis_options)

    def op_analyse(self, op_name: object, device_id: object = None) -> str:
        raise OptionError(
            "op_analyse: MindSpore has it only for CPUs and GPUs; for an NPU's operators, "
            "read npuprof.open(folder).kernels"
        )

    @classmethod
    def offline_analyse(
        cls,
        path: str | os.PathLike[str],
        pretty: bool = False,
        step_list: list[int] | None = None,
        data_simplification: bool | None = None,
    ) -> None:
        offline.analyse(path, None, pretty, step_list, data_simplification)
