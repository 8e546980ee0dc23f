"""The file of --reports, which chooses the timeline's layers."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from .engine import LIBRARY, StandInError, read_json

# The vendor's switches, each with our keys for it.
KEYS = {
    "ascend": ("task_time",),
    "cann": ("api",),
    "msproftx": ("msprof_tx",),
    "device_tx": ("msprof_tx",),
    "overlap_analyse": ("overlap_analysis",),
    "freq": ("freq", "low_power"),
    "llc": ("llc_read_write", "llc_bandwidth", "llc_aicpu", "llc_ctrlcpu"),
    "ccu": ("ccu_mission", "ccu_channel"),
    "biu_perf": ("instr",),
    **{f"{kind}_usage": (f"host_{kind}_usage",) for kind in ("cpu", "disk", "network")},
    "memory_usage": ("host_mem_usage",),
    **{
        key: (key,)
        for key in (
            *("acc_pmu", "block_detail", "communication", "ddr", "hbm", "hccs", "nic", "npu_mem"),
            *("os_runtime_api", "pcie", "qos", "roce", "sio", "stars_chip_trans", "stars_soc"),
            *("step_trace", "ub"),
        )
    },
}


def chosen_layers(path: Path) -> list[str]:
    """The keys for --only. A switch that the file leaves out is off."""
    document = read_json(path)
    switches = document.get("json_process") if isinstance(document, dict) else None
    if not isinstance(switches, dict) or not switches:
        raise StandInError(f'{path}: has no "json_process" object with switches')
    wanted: set[str] = set()
    for typed, value in switches.items():
        name, word = typed.strip().lower(), str(value).strip().lower()
        if name not in KEYS:
            raise StandInError(f"{path}: {typed!r} is none of {', '.join(sorted(KEYS))}")
        if word not in ("true", "false"):
            raise StandInError(f"{path}: {typed!r} is {value!r}, not true or false")
        wanted.update(KEYS[name] if word == "true" else ())
    catalogue = json.loads(subprocess.check_output([LIBRARY / "npuprof", "tables", "--json"]))
    return [
        each["key"] for each in catalogue if each["key"] in wanted and "json" in each["formats"]
    ]
