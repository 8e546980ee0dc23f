"""Records through torch_npu's or MindSpore's own profiler, in any of their releases' words."""

from __future__ import annotations

import importlib
import inspect
import json
import logging
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from npuprof.errors import Error, OptionError
from npuprof.handler import recorded_folder, tell_framework, warn_of_old_records
from npuprof.profiler import checks, info
from npuprof.profiler.cycle import Plan
from npuprof.profiler.enums import (
    TORCH_METRIC_WORDS,
    AicoreMetrics,
    ProfilerAction,
    ProfilerLevel,
)
from npuprof.profiler.frameworks import MINDSPORE, TORCH_NPU

# These steer only the analysis, which npuprof does, so a release that lacks them loses nothing.
_OF_ANALYSIS = ("export_type", "data_simplification")
_log = logging.getLogger("npuprof")


def _accepted(options: dict[str, Any], known: Collection[str], framework: str) -> dict[str, Any]:
    """The options that this release has. Any other must be off."""
    for name, value in options.items():
        if value is not False and value not in (None, []) and name not in (*known, *_OF_ANALYSIS):
            raise OptionError(f"{name}: is not an option of the installed {framework}'s profiler")
    return {name: value for name, value in options.items() if name in known}


def _offered(kind: Any, option: str, name: str, framework: str) -> Any:
    if not hasattr(kind, name):
        raise OptionError(f"{option}: the installed {framework} has no {name}")
    return getattr(kind, name)


def _experimental_options(plan: Plan, framework: str) -> dict[str, Any]:
    more = plan.settings.experimental
    if more.profiler_level in (ProfilerLevel.LevelNone, ProfilerLevel.Level0):
        counts = more.aic_metrics not in (None, AicoreMetrics.AiCoreNone)
        checks.refuse_if_set({"aic_metrics": counts}, f"needs Level1 or Level2 in {framework}")
    return {**vars(more), "aic_metrics": info.core_metrics(plan.settings)}


def _common_options(plan: Plan) -> dict[str, Any]:
    settings = plan.settings
    flags = {name: getattr(settings, name) for name in ("profile_memory", "hbm_ddr", "pcie")}
    return {**settings.operator_options(), **flags, **plan.framework_options}


def add_metadata(folder: Path, metadata: dict[str, Any]) -> None:
    """The frameworks forget metadata after one cycle, and the oldest take none."""
    path = folder / "profiler_metadata.json"
    try:
        if metadata:
            theirs = json.loads(path.read_bytes()) if path.exists() else {}
            partial = folder / ".npuprof-partial-metadata"
            partial.write_text(json.dumps({**theirs, **metadata}))
            partial.replace(path)
    except (OSError, ValueError) as error:
        _log.error("%s: the metadata cannot be added: %s", path, error)


class FrameworkRecorder:
    """The framework's profiler runs the cycles and names the steps.

    `action` gives what the current step is to do, and `on_folder` gets each finished cycle.
    Making a recorder only checks the options; nothing starts before `start`.
    """

    def __init__(
        self, plan: Plan, action: Callable[[], ProfilerAction], on_folder: Callable[[Path], None]
    ) -> None:
        self._plan = plan
        self._action = action
        self._on_folder = on_folder
        self._profiler: Any = None
        self._options = self._translate_options()

    def start(self, step_number: int) -> None:
        try:
            self._profiler = self._create()
            self._profiler.step_num = step_number
            self._profiler.start()
        except (OSError, RuntimeError) as error:
            raise Error(f"{self._plan.output}: cannot be recorded into: {error}") from error

    def step(self) -> None:
        if self._plan.schedule is not None:
            self._profiler.step()

    def stop(self) -> None:
        self._profiler.stop()

    def export_memory_timeline(self, output_path: str, device: str | None) -> None:
        if not hasattr(self._profiler, "export_memory_timeline"):
            raise OptionError("export_memory_timeline: the installed framework has none")
        self._profiler.export_memory_timeline(output_path, device)

    def _translate_options(self) -> dict[str, Any]:
        raise NotImplementedError

    def _create(self) -> Any:
        raise NotImplementedError

    def _on_trace_ready(self, profiler: Any = None) -> None:
        try:
            folder = recorded_folder(profiler)
        except Error as error:
            _log.error("Nothing is recorded: %s", error)
        else:
            warn_of_old_records(profiler, folder)
            self._on_folder(folder.absolute())


class TorchNpuRecorder(FrameworkRecorder):
    def _translate_options(self) -> dict[str, Any]:
        theirs = importlib.import_module("torch_npu.profiler")
        if not hasattr(theirs.profile, "add_metadata"):
            # Its start() ignores the schedule, and leaving `with` may remove the last folder.
            raise Error(
                "npuprof.profiler needs torch_npu 6.0.rc1 or later. With this release, use "
                "torch_npu.profiler.profile with npuprof.tensorboard_trace_handler"
            )
        options = _common_options(self._plan)
        activities = self._plan.settings.activities
        options["activities"] = [getattr(theirs.ProfilerActivity, each.name) for each in activities]
        options["experimental_config"] = self._experimental_config(theirs)
        return _accepted(options, inspect.signature(theirs.profile).parameters, TORCH_NPU)

    def _experimental_config(self, theirs: Any) -> Any:
        more = _experimental_options(self._plan, TORCH_NPU)
        known = inspect.signature(theirs._ExperimentalConfig).parameters
        level = more["profiler_level"].name.replace("LevelNone", "Level_none")
        more["profiler_level"] = _offered(theirs.ProfilerLevel, "profiler_level", level, TORCH_NPU)
        if more["aic_metrics"] is not AicoreMetrics.AiCoreNone:
            _offered(theirs.AiCMetrics, "aic_metrics", more["aic_metrics"].name, TORCH_NPU)
        more["aic_metrics"] = TORCH_METRIC_WORDS[more["aic_metrics"]]
        more["host_sys"] = [each.value for each in more["host_sys"]]
        types = [each.value for each in more["export_type"]]
        if "db" not in types:
            checks.refuse_if_set({"op_attr": more["op_attr"]}, "needs export_type db in torch_npu")
        # Before 7.0.0 it takes one word, and replaces a list by "text".
        more["export_type"] = types[0] if len(types) == 1 else types
        if "mstx" not in known and "msprof_tx" in known:
            more["msprof_tx"] = more.pop("mstx")
        return theirs._ExperimentalConfig(**_accepted(more, known, TORCH_NPU))

    def _create(self) -> Any:
        theirs = sys.modules["torch_npu.profiler"]
        tell_framework(TORCH_NPU, str(self._plan.output), self._plan.worker_name)

        def schedule(_step: int) -> Any:
            return theirs.ProfilerAction(self._action().value)

        # torch_npu saves a schedule's attributes in profiler_info.json.
        vars(schedule).update(info.schedule_fields(self._plan.schedule))
        return theirs.profile(
            schedule=None if self._plan.schedule is None else schedule,
            on_trace_ready=self._on_trace_ready,
            **self._options,
        )


class MindSporeRecorder(FrameworkRecorder):
    def stop(self) -> None:
        # Otherwise it would go on recording if no step has ended yet.
        self._profiler._schedule_no_use_step = False
        super().stop()
        if self._plan.schedule is None:
            # Without a schedule, MindSpore does this only as a part of its own analysis.
            interface = sys.modules["mindspore.profiler.profiler_interface"].ProfilerInterface
            interface.finalize()
            interface.clear()
            self._on_trace_ready()

    def _translate_options(self) -> dict[str, Any]:
        theirs = importlib.import_module("mindspore.profiler")
        parameters = importlib.import_module("mindspore.profiler.common.profiler_parameters")
        known = parameters.ProfilerParameters.PARAMS
        settings = self._plan.settings
        options = {**_common_options(self._plan), **_experimental_options(self._plan, MINDSPORE)}
        options |= {"activities": settings.activities, "sync_enable": settings.sync_enable}
        for name, kind in (("profiler_level", "ProfilerLevel"), ("aic_metrics", "AicoreMetrics")):
            options[name] = _offered(getattr(theirs, kind), name, options[name].name, MINDSPORE)
        lists = {"activities": "ProfilerActivity", "export_type": "ExportType"}
        for name, kind in {**lists, "host_sys": "HostSystem"}.items():
            if name in known:
                options[name] = [getattr(theirs, kind)[each.name] for each in options[name]]
        if "aicore_metrics" in known:  # As 2.5 calls it.
            options["aicore_metrics"] = options.pop("aic_metrics")
        if not hasattr(theirs, "tensorboard_trace_handler"):
            options |= {
                "output_path": str(self._plan.output),
                "worker_name": self._plan.worker_name,
            }
        return _accepted(options, known, MINDSPORE)

    def _create(self) -> Any:
        tell_framework(MINDSPORE, str(self._plan.output), self._plan.worker_name)
        options: dict[str, Any] = {**self._options, "start_profile": False}
        if self._plan.schedule is not None:
            options |= {"schedule": self._schedule(), "on_trace_ready": self._on_trace_ready}
        return sys.modules["mindspore.profiler"].Profiler(**options)

    def _schedule(self) -> Any:
        """MindSpore takes only its own class, and saves its numbers in profiler_info.json."""
        theirs = importlib.import_module("mindspore.profiler.schedule")

        def call(_self: Any, _step: int) -> Any:
            return theirs.ProfilerAction(self._action().value)

        fields = info.schedule_fields(self._plan.schedule) or {"wait": 0, "active": 1}
        fields.pop("skip_first_wait", None)
        return type("Schedule", (theirs.Schedule,), {"__call__": call})(**fields)


RECORDERS = {TORCH_NPU: TorchNpuRecorder, MINDSPORE: MindSporeRecorder}
