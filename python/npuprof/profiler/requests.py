"""A request for a capture in a running job, in the words of either framework or of the daemon."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from npuprof.errors import OptionError
from npuprof.profiler import checks

NEXT_STEP = -1

# The daemon's names, without PROFILE_ and in lower case, where they differ from the files'.
_DAEMON_NAMES = {
    "activities_log_file": "prof_dir",
    "log_file": "prof_dir",
    "activities_iterations": "active",
    "iterations": "active",
    "warmup_iterations": "warmup",
}
_DAEMON_LISTS = (
    "activities",
    "export_type",
    "host_sys",
    "rank_list",
    "mstx_domain_include",
    "mstx_domain_exclude",
)
# Of the daemon's older way to choose a start, which it sends as 0 beside start_step.
_DAEMON_TIMES = ("start_time", "start_iteration")


@dataclass(frozen=True)
class Request:
    start_step: int  # Or NEXT_STEP. Steps count from 1.
    warmup: int
    active: int
    ranks: list[int] | None
    output: str | None
    analyses: bool
    is_async: bool
    metadata: dict[str, Any]
    options: dict[str, Any]  # Those of `Profiler`.


def read_request(given: object) -> Request | None:
    """None for one that asks for nothing."""
    if not isinstance(given, dict):
        raise OptionError("the configuration must be a JSON object")
    options = dict(given)
    start = checks.whole("start_step", options.pop("start_step", 0), NEXT_STEP)
    if "stop_step" in options:
        checks.refuse_if_set({"active": options.get("active")}, "cannot be given with stop_step")
        # For MindSpore, -1 means that nothing is wanted.
        if start <= 0:
            return None
        active = checks.whole("stop_step", options.pop("stop_step"), start) - start + 1
    else:
        active = checks.whole("active", options.pop("active", 1), 1)
    if start == 0:
        return None
    ranks = options.pop("rank_list", None) or []
    metadata = options.pop("metadata", {})
    output = options.pop("prof_dir", None) or options.pop("prof_path", None)
    for name, value, kind in (
        ("rank_list", ranks, list),
        ("metadata", metadata, dict),
        ("prof_dir", output or "", str),
    ):
        if not isinstance(value, kind):
            raise OptionError(f"{name}: {value!r} is not allowed; give a {kind.__name__}")
    is_chosen = checks.flag("is_rank", options.pop("is_rank", False))
    if not is_chosen:
        checks.refuse_if_set({"rank_list": bool(ranks)}, "is allowed only with is_rank")
    # MindSpore's: -1 for none, 0 in the job's time, 1 beside it.
    mode = options.pop("analyse_mode", -1)
    if mode not in (-1, 0, 1):
        raise OptionError(f"analyse_mode: {mode!r} is not allowed; give -1, 0 or 1")
    return Request(
        start,
        checks.whole("warmup", options.pop("warmup", 0), 0),
        active,
        [checks.whole("rank_list", rank, 0) for rank in ranks] if is_chosen else None,
        None if output == "./" else output,
        checks.flag("analyse", options.pop("analyse", False)) or mode >= 0,
        checks.flag("async_mode", options.pop("async_mode", False)) or mode == 1,
        metadata,
        options,
    )


def _daemon_value(word: str) -> Any:
    try:
        return json.loads(word.lower())
    except ValueError:
        return word


def daemon_options(message: str) -> dict[str, Any]:
    """Turns the daemon's lines of NAME=VALUE into what a configuration file would hold."""
    options: dict[str, Any] = {}
    for line in message.splitlines():
        key, has_value, word = (part.strip() for part in line.partition("="))
        name = key.lower().removeprefix("profile_") if key.startswith("PROFILE_") else key.lower()
        name = _DAEMON_NAMES.get(name, name)
        if not has_value or word in ("", "None") or (name in _DAEMON_TIMES and word == "0"):
            continue
        if name in _DAEMON_LISTS:
            parts = [part.strip() for part in word.split(",")]
            options[name] = list(map(_daemon_value, parts)) if name == "rank_list" else parts
        else:
            options[name] = word if name == "prof_dir" else _daemon_value(word)
    return options
