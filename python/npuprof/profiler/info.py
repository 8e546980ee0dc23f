"""profiler_info.json, from which either framework's analyser reloads the options."""

from __future__ import annotations

import os
import time
from typing import Any

from npuprof._version import __version__ as version
from npuprof.profiler import collector, context
from npuprof.profiler.config import Settings
from npuprof.profiler.enums import TORCH_METRIC_WORDS, AicoreMetrics, ProfilerLevel
from npuprof.profiler.scheduling import Schedule


def core_metrics(settings: Settings) -> AicoreMetrics:
    more = settings.experimental
    counts = more.profiler_level in (ProfilerLevel.Level1, ProfilerLevel.Level2)
    return more.aic_metrics or (
        AicoreMetrics.PipeUtilization if counts else AicoreMetrics.AiCoreNone
    )


def _experimental(settings: Settings) -> dict[str, Any]:
    more = settings.experimental
    return {
        **vars(more),
        "profiler_level": more.profiler_level.value,
        "aic_metrics": core_metrics(settings).value,
        "export_type": [each.value for each in more.export_type],
        "host_sys": [each.value for each in more.host_sys],
    }


def schedule_fields(schedule: object) -> dict[str, int]:
    return dict(vars(schedule)) if isinstance(schedule, Schedule) else {}


def of_torch(
    settings: Settings, schedule: object, rank: int | None, shows_host_memory: bool
) -> dict[str, Any]:
    more = {f"_{name}": value for name, value in _experimental(settings).items()}
    more["_profiler_level"] = more["_profiler_level"].replace("LevelNone", "Level_none")
    more["_aic_metrics"] = TORCH_METRIC_WORDS[core_metrics(settings)]
    common = {
        "activities": [str(each) for each in settings.activities],
        "schedule": schedule_fields(schedule),
        "profile_memory": settings.profile_memory,
        **settings.operator_options(),
    }
    return {
        "config": {"common_config": common, "experimental_config": more},
        "start_info": {"syscnt_enable": False},
        "end_info": {
            "collectionTimeEnd": time.time_ns(),
            "MonotonicTimeEnd": time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW),
        },
        **({} if rank is None else {"rank_id": rank}),
        "npuprof": {
            "version": version,
            "shows_host_memory": shows_host_memory,
            "missed_runtime": collector.misses_runtime(),
        },
    }


def of_mindspore(settings: Settings, schedule: object, rank: int) -> dict[str, Any]:
    names = ("with_stack", "profile_memory", "record_shapes", "hbm_ddr", "pcie", "sync_enable")
    return {
        "profiler_parameters": {
            "is_set_schedule": schedule is not None,
            "schedule": schedule_fields(schedule),
            "activities": [each.value for each in settings.activities],
            **{name: getattr(settings, name) for name in names},
            **_experimental(settings),
        },
        "ms_profiler_info": {"rank_id": str(rank), "device_id": os.environ.get("DEVICE_ID", "0")},
        "cann_profiler_info": {},
        "analysis_cost_time": {},
        "jit_level": context.jit_level(),
        "npuprof": {"version": version},
    }
