"""Runs the C programs of tests/collector, and sets up the replay of a real capture."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path

from helpers.harness import TIMEOUT_SECONDS, binary, npuprof

# ThreadSanitizer's build has no exporter of its own.
BUILD = Path(os.environ.get("NPUPROF_COLLECTOR_BUILD", binary().parents[1])).resolve()
JOB = BUILD / "bin" / "collector_job"
API_RECORD = struct.Struct("<HHIIIQQQ")
CHANNELS = {"ts_track": 44, "stars_soc": 50, "ffts_profile": 53, "lpmInfoConv": 132}


def environment(**variables):
    """Without any driver or profiling that the machine has set up."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("PROFILING_")}
    return {**own, "NPUPROF_DRIVER": "no-driver.so", **{k: str(v) for k, v in variables.items()}}


def run(*command, cwd=None, **variables):
    result = subprocess.run(
        list(map(str, command)),
        env=environment(**variables),
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert result.returncode == 0, f"exit {result.returncode}: {result.stderr}"
    assert not re.search("Sanitizer|runtime error:", result.stderr), result.stderr
    return result


def options(folder, **more):
    return json.dumps({"output": str(folder), "msproftx": "on", **more})


def captures(folder):
    return sorted(folder.glob("PROF_*"))


def only_capture(folder):
    (capture,) = captures(folder)
    return capture


def source_bytes(capture, stem):
    slices = [path for path in capture.glob(f"*/data/{stem}.slice_*") if path.suffix != ".done"]
    slices.sort(key=lambda path: int(path.name.rpartition("_")[2]))
    return b"".join(path.read_bytes() for path in slices)


def marks(exported):
    """Message, domain and duration in microseconds, in time order."""
    rows = exported.query(
        "SELECT m.value, d.value, (endNs - startNs) / 1000 FROM MSTX_EVENTS "
        "JOIN STRING_IDS m ON m.id = message LEFT JOIN STRING_IDS d ON d.id = domainId "
        "ORDER BY startNs"
    )
    return [tuple(row) for row in rows]


def messages(exported):
    return [mark[0] for mark in marks(exported)]


def check(capture, status=0):
    return " ".join(npuprof("check", capture, status=status).stdout.split())


def _timer(path):
    return dict(re.findall(r"(\w+): (\d+)", path.read_text()))


def _clock_facts(folder, suffix):
    facts = {}
    for moment, key in (("start", "collectionTimeBegin"), ("end", "collectionTimeEnd")):
        info = json.loads((folder / f"{moment}_info{suffix}").read_text())
        facts[f"{moment}/wall_ns"] = int(info[key]) * 1000
        facts[f"{moment}/monotonic_ns"] = info["clockMonotonicRaw"]
    timer = _timer(folder / f"host_start.log{suffix}")
    facts["sync/monotonic_ns"] = timer["clock_monotonic_raw"]
    facts["sync/ticks"] = timer["cntvct"]
    facts["sync/delay_ticks"] = timer["cntvct_diff"]
    return {f"{folder.name}/{name}": value for name, value in facts.items()}


def replay_variables(capture, path, changes=None):
    """What makes the replay driver stand in for the machine of a 910B capture."""
    device = capture / "device_0"
    info = json.loads((device / "info.json.0").read_text())
    cores = info["DeviceInfo"][0]
    timer = _timer(device / "dev_start.log.0")
    facts = {
        **{name: info[name] for name in ("pid", "pid_name", "hostname")},
        **_clock_facts(capture / "host", ""),
        **_clock_facts(device, ".0"),
        "api_version": info["drvVersion"],
        "info/0/0": cores["env_type"],
        "info/0/1": int(info["platform_version"]) << 8,
        "info/0/13": timer["cntvct"],
        "info/0/14": timer["clock_monotonic_raw"],
        "info/0/24": round(float(info["CPU"][0]["Frequency"]) * 1000),
        "info/0/25": round(float(cores["hwts_frequency"]) * 1000),
        "info/1/3": cores["ai_cpu_core_num"],
        "info/1/9": cores["ai_cpu_core_id"],
        "info/2/3": cores["ctrl_cpu_core_num"],
        "info/4/3": cores["ai_core_num"],
        "info/4/4": cores["aic_frequency"],
        "info/7/3": cores["aiv_num"],
        **{
            f"channel/{id}": device / f"data/{stem}.data.0.slice_0" for stem, id in CHANNELS.items()
        },
        **(changes or {}),
    }
    path.write_text("".join(f"{name} {value}\n" for name, value in facts.items()))
    return {"NPUPROF_DRIVER": BUILD / "lib" / "libreplay_driver.so", "NPUPROF_REPLAY": path}


def hash_of(text):
    high = low = 0
    for byte in text.encode():
        high, low = (high * 29 + byte) % 2**32, (low * 131 + byte) % 2**32
    return high << 32 | low


def with_the_collectors_hashes(capture):
    """The simulator has hashes of its own."""
    names = capture / "host/data/unaging.additional.hash_dic.slice_0"
    texts = dict(line.split(":", 1) for line in names.read_text().splitlines())
    files = sorted(capture.glob("host/data/*.slice_0"))
    for path in files:
        content = path.read_bytes()
        for key, text in texts.items():
            content = content.replace(*(struct.pack("<Q", n) for n in (int(key), hash_of(text))))
        path.write_bytes(content)
    names.write_text("".join(f"{hash_of(text)}:{text}\n" for text in texts.values()))
    return files


def replay(capture, folder, changes=None, **more):
    """Records the capture anew, and gives the program's result."""
    folder.mkdir(exist_ok=True)
    files = sorted(capture.glob("host/data/*.slice_0"))
    variables = replay_variables(capture, folder / "facts", changes)
    chosen = options(folder, msproftx="off", **more)
    return run(BUILD / "bin" / "replay_host", chosen, *files, **variables)
