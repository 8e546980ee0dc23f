"""A profiler's options, and the collector's that follow from them."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import Any

from npuprof.errors import OptionError
from npuprof.profiler import checks, collector
from npuprof.profiler.enums import (
    AicoreMetrics,
    ExportType,
    HostSystem,
    ProfilerActivity,
    ProfilerLevel,
    member,
    members,
)

_TASK_TIMES = {
    ProfilerLevel.LevelNone: "off",
    ProfilerLevel.Level0: "l0",
    ProfilerLevel.Level1: "l1",
    ProfilerLevel.Level2: "l2",
}


def _usual_level() -> ProfilerLevel:
    launcher = collector.launcher_options()
    if not launcher:
        return ProfilerLevel.Level0
    word = {"on": "l1", "l3": "l2"}.get(given := launcher.get("task_time") or "on", given)
    return next(level for level, each in _TASK_TIMES.items() if each == word)


class _ExperimentalConfig:
    """The options of torch_npu's class of this name, which include MindSpore's.

    The level is Level0 unless given here or to `npuprof record`. From Level1 the core metrics are
    PipeUtilization unless given.
    """

    def __init__(
        self,
        profiler_level: object = None,
        aic_metrics: object = None,
        l2_cache: bool = False,
        msprof_tx: bool = False,
        mstx: bool = False,
        data_simplification: bool = True,
        record_op_args: bool = False,
        op_attr: bool = False,
        gc_detect_threshold: float | None = None,
        export_type: object = None,
        host_sys: object = None,
        mstx_domain_include: list[str] | None = None,
        mstx_domain_exclude: list[str] | None = None,
        sys_io: bool = False,
        sys_interconnection: bool = False,
        **unknown: object,
    ) -> None:
        checks.refuse_unknown(unknown)
        self.record_op_args = checks.flag("record_op_args", record_op_args)
        self.profiler_level = member(
            ProfilerLevel,
            "profiler_level",
            _usual_level() if profiler_level is None else profiler_level,
        )
        self.aic_metrics = (
            None if aic_metrics is None else member(AicoreMetrics, "aic_metrics", aic_metrics)
        )
        self.l2_cache = checks.flag("l2_cache", l2_cache)
        self.mstx = (
            checks.flag("mstx", mstx) | checks.flag("msprof_tx", msprof_tx)
        ) or self.profiler_level is ProfilerLevel.LevelNone
        self.data_simplification = checks.flag("data_simplification", data_simplification)
        self.op_attr = checks.flag("op_attr", op_attr)
        self.gc_detect_threshold = (
            None
            if gc_detect_threshold is None
            else checks.number("gc_detect_threshold", gc_detect_threshold)
        )
        self.export_type = members(ExportType, "export_type", export_type or ExportType.Text)
        self.host_sys = members(HostSystem, "host_sys", host_sys or [])
        self.mstx_domain_include = checks.words("mstx_domain_include", mstx_domain_include or [])
        self.mstx_domain_exclude = checks.words("mstx_domain_exclude", mstx_domain_exclude or [])
        self.sys_io = checks.flag("sys_io", sys_io)
        self.sys_interconnection = checks.flag("sys_interconnection", sys_interconnection)


def take_experimental(options: dict[str, Any]) -> _ExperimentalConfig:
    """MindSpore's older interfaces give these among the other options."""
    names = inspect.signature(_ExperimentalConfig).parameters.keys() & options.keys()
    flat = {name: options.pop(name) for name in names}
    given = options.pop("experimental_config", None)
    if given is None:
        return _ExperimentalConfig(**flat)
    checks.refuse_if_set(dict.fromkeys(flat, True), "belongs inside experimental_config")
    return as_experimental(given)


def as_experimental(given: object) -> _ExperimentalConfig:
    if given is None or isinstance(given, dict):
        return _ExperimentalConfig(**(given or {}))
    if not isinstance(given, _ExperimentalConfig):
        raise OptionError("experimental_config: give an npuprof.profiler._ExperimentalConfig")
    return given


@dataclass(frozen=True)
class Settings:
    activities: list[ProfilerActivity]
    experimental: _ExperimentalConfig
    record_shapes: bool
    profile_memory: bool
    with_stack: bool
    with_flops: bool
    with_modules: bool
    hbm_ddr: bool
    pcie: bool
    sync_enable: bool

    def operator_options(self) -> dict[str, bool]:
        """Those that only a framework's hooks can serve."""
        names = ("record_shapes", "with_stack", "with_flops", "with_modules")
        return {name: getattr(self, name) for name in names}

    def collector_options(self) -> dict[str, object]:
        """Only what is on, so that the flags of `npuprof record` hold for the rest."""
        more = self.experimental
        checks.refuse_if_set({"record_op_args": more.record_op_args}, "needs torch_npu's profiler")
        level = _TASK_TIMES[more.profiler_level]
        has_npu = ProfilerActivity.NPU in self.activities
        counts = more.aic_metrics not in (None, AicoreMetrics.AiCoreNone)
        if not has_npu:
            of_device = {
                name: getattr(more, name)
                for name in ("l2_cache", "op_attr", "sys_io", "sys_interconnection")
            }
            checks.refuse_if_set(
                {**of_device, "aic_metrics": counts, "hbm_ddr": self.hbm_ddr, "pcie": self.pcie},
                "needs ProfilerActivity.NPU among the activities",
            )
        has_memory = has_npu and self.profile_memory
        options = {
            "task_time": level if has_npu else "off",
            "ascendcl": level == "off" and "off",
            "hccl": level in ("l1", "l2") and "on",
            "runtime_api": level == "l2" and "on",
            "aicpu": has_npu and level == "l2" and "on",
            "aic_metrics": more.aic_metrics and (more.aic_metrics.value if counts else "none"),
            "l2": more.l2_cache and "on",
            "op_attr": more.op_attr and "on",
            "task_memory": has_memory and "on",
            "sys_hardware_mem_freq": (has_memory or self.hbm_ddr) and 50,
            "sys_io_sampling_freq": more.sys_io and 100,
            "sys_interconnection_freq": (more.sys_interconnection or self.pcie) and 50,
            "host_sys": ",".join(each.value for each in more.host_sys),
            "msproftx": more.mstx and "on",
            "mstx_domain_include": ",".join(more.mstx_domain_include),
            "mstx_domain_exclude": ",".join(more.mstx_domain_exclude),
        }
        return {name: value for name, value in options.items() if value}
