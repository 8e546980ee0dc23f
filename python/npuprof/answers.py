"""The answers of `report`, `diff`, `cluster`, `whatif`, `kernels` and `sql`, as tables.

Each function runs the command of that name. A keyword is one of its options: `ranks="0-3"` is
`--ranks 0-3`, `graph=True` is `--graph`, and `scale={"MatMulV2": 0.8}` is `--scale MatMulV2=0.8`.
"""

from __future__ import annotations

import json
import os
import subprocess
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Union

from npuprof.analysis import LOST_DATA
from npuprof.command import PROGRAM
from npuprof.errors import DamageWarning, Error, OptionError
from npuprof.table import Table
from npuprof.table_from_rows import Row, table_from_rows

Path = Union[str, "os.PathLike[str]"]

_WRONG_USAGE = 2


def _flatten(members: Row, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Gives `{"before": {"count": 1}}` as `before_count`."""
    for key, value in members.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}_")
        else:
            yield prefix + key, value


def _is_table(key: str, value: Any) -> bool:
    lists_of_words = ("damage", "caveats", "notes", "lacks", "skipped", "other_runs")
    is_rows = isinstance(value, list) and all(isinstance(each, dict) for each in value)
    return is_rows and key not in lists_of_words and not key.endswith(("_ranks", "slow_links"))


def _find_tables(answer: Row) -> dict[str, list[Row]]:
    tables = {key: value for key, value in _flatten(answer) if _is_table(key, value)}
    # The tables of all ranks become one, whose rows start with their rank.
    ranks = []
    for rank in tables.get("ranks", []):
        members = dict(_flatten(rank))
        ranks.append({key: each for key, each in members.items() if not _is_table(key, each)})
        owner = {key: rank[key] for key in ("run", "rank") if rank.get(key) is not None}
        for key in members.keys() - ranks[-1].keys():
            tables.setdefault(key, []).extend({**owner, **row} for row in members[key])
    # A diff's rows have a verdict that says whether they are matched.
    for key in [key for key in tables if key.endswith("_matched")]:
        name = key[: -len("_matched")]
        tables[name] = tables.pop(key) + tables.pop(f"{name}_unmatched")
    return {**tables, "ranks": ranks} if ranks else tables


class Answer:
    """`answer[name]` gives one of its `tables`, and `json` is all that `--json` prints."""

    def __init__(self, answer: Row) -> None:
        self.json = answer
        self.verdict: str = answer["verdict"]
        self.damage: tuple[str, ...] = tuple(answer["damage"])
        self.caveats: tuple[str, ...] = tuple(answer["caveats"])
        self._rows = _find_tables(answer)
        self.tables = tuple(sorted(self._rows))

    def __repr__(self) -> str:
        return f"<npuprof.Answer: {self.verdict}>"

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def __getitem__(self, name: str) -> Table:
        if name not in self._rows:
            raise KeyError(f"the answer has no table {name!r}; it has {', '.join(self.tables)}")
        return table_from_rows(name, [dict(_flatten(row)) for row in self._rows[name]])


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            yield from (f"{flag}={name}={factor}" for name, factor in value.items())
        elif isinstance(value, (list, tuple, range)):
            # As for `open`, a pair of steps or seconds is the first and the last.
            is_span = key in ("steps", "time") and isinstance(value, tuple)
            yield f"{flag}={('-' if is_span else ',').join(map(str, value))}"
        else:
            yield f"{flag}={value}"


def _ask(command: str, arguments: list[Path], options: Mapping[str, Any]) -> Any:
    words: list[Path] = [PROGRAM, command, "--json", *_flags(options), "--", *arguments]
    done = subprocess.run(
        words,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    messages = [line.partition(": ")[2] for line in done.stderr.splitlines()]
    try:
        # A gate that fails has still answered.
        answer = json.loads(done.stdout)
    except ValueError:
        errors = [each.partition(": ")[2] for each in messages if each.startswith("error: ")]
        failure = OptionError if done.returncode == _WRONG_USAGE else Error
        raise failure("\n".join(errors) or done.stderr.strip()) from None
    losses = [each for each in messages if each.startswith(("damage: ", "error: "))]
    if done.returncode == LOST_DATA or (isinstance(answer, dict) and answer["damage"]):
        warnings.warn("\n".join(losses), DamageWarning, stacklevel=3)
    return answer


def report(path: Path, **options: Any) -> Answer:
    """Where the time goes, what to change, and what that would gain."""
    return Answer(_ask("report", [path], options))


def diff(before: Path, after: Path, **options: Any) -> Answer:
    """What changed. With `fail_above`, `json["gate"]` is "passed", "failed" or "inconclusive"."""
    return Answer(_ask("diff", [before, after], options))


def cluster(path: Path, **options: Any) -> Answer:
    """Which rank or link holds the job up."""
    return Answer(_ask("cluster", [path], options))


def whatif(path: Path, **options: Any) -> Answer:
    """How long a step would take with the changes that the options give."""
    return Answer(_ask("whatif", [path], options))


def kernels(path: Path, **options: Any) -> Answer:
    """A row for each capture and kernel, with percentiles and counters."""
    return Answer(_ask("kernels", [path], options))


def sql(path: Path, query: str, **options: Any) -> Table:
    """The result of one query. A result without rows has no columns either."""
    return table_from_rows("sql", _ask("sql", [path, query], options))
