"""Runs `npuprof cluster` and `npuprof export` on Dask's workers, a rank to a task.

Workers need this package, and must see the captures under the same paths. The scheduler needs
neither. Only the client touches the cache.
"""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import queue
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union
from urllib.parse import urlsplit

from npuprof.analysis import LOST_DATA, Analysis, conclude
from npuprof.command import PROGRAM
from npuprof.errors import DamageWarning, Error

AnyPath = Union[str, "os.PathLike[str]"]

_RETRIES = 2
_SECONDS_BETWEEN_CHECKS = 2
_ERROR_PREFIX = "npuprof: error: "


@dataclass(frozen=True)
class _Outcome:
    status: int
    output: bytes = b""
    messages: bytes = b""

    @property
    def is_done(self) -> bool:
        return self.status in (0, LOST_DATA)


@dataclass(frozen=True)
class _Part:
    key: str
    path: str
    output: str


def _run(arguments: Sequence[str]) -> _Outcome:
    command = [str(PROGRAM), *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return _Outcome(done.returncode, done.stdout, done.stderr)


def _count_sharing_tasks(parts: int) -> int:
    """On a worker: how many tasks can run on its machine at once. Workers may come at any time."""
    dask = importlib.import_module("distributed")
    host = urlsplit(dask.get_worker().address).hostname
    slots = dask.get_client().nthreads().items()
    sharing: int = sum(count for address, count in slots if urlsplit(address).hostname == host)
    return max(1, min(sharing, parts))


def _run_part(arguments: Sequence[str], parts: int) -> tuple[int, bytes, bytes]:
    outcome = _run([*arguments, f"--sharing-tasks={_count_sharing_tasks(parts)}"])
    # Killed, perhaps for lack of memory, so another worker may do better.
    if outcome.status < 0:
        raise RuntimeError(f"it was ended by signal {-outcome.status}")
    return outcome.status, outcome.output, outcome.messages


def _next_finished(client: Any, finished: queue.SimpleQueue[Any]) -> Any:
    """Says so, once for each wait, if there is no worker to wait for."""
    has_told = False
    while True:
        with suppress(queue.Empty):
            return finished.get(timeout=_SECONDS_BETWEEN_CHECKS)
        if not has_told and not client.nthreads():
            has_told = True
            note = f"waiting for workers: the scheduler at {client.scheduler.address} has none"
            print(f"npuprof: note: {note}", file=sys.stderr, flush=True)


def _run_parts(
    client: Any, arguments: Sequence[str], parts: Sequence[_Part]
) -> Iterator[tuple[_Part, _Outcome]]:
    """Gives each as it finishes, and lets go of it, so that memory does not grow with the parts."""

    # The scheduler unpickles each task, and may lack this package. A local function is pickled as
    # code rather than by name, and all that it takes, gives or raises is of Python's own types.
    def npuprof_part(words: Sequence[str], count: int) -> Any:
        return importlib.import_module("npuprof.distributed")._run_part(words, count)

    by_key = {}
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for part in parts:
        output = [f"--part-output={part.output}"] if part.output else []
        words = (*arguments, f"--part={part.path}", *output)
        future = client.submit(npuprof_part, words, len(parts), pure=False, retries=_RETRIES)
        by_key[future.key] = part
        future.add_done_callback(finished.put)
    while by_key:
        future = _next_finished(client, finished)
        part = by_key.pop(future.key)
        try:
            outcome = _Outcome(*future.result())
        except Exception as error:
            message = f"{_ERROR_PREFIX}{part.path}: no worker could read it: {error}\n"
            outcome = _Outcome(1, messages=os.fsencode(message))
        future.release()
        yield part, outcome


def _store(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(path)


def _note_reuse(count: int) -> bytes:
    return f"npuprof: note: {count} of the ranks came from the cache\n".encode() if count else b""


def _cluster(client: Any, arguments: Sequence[str], parts: list[_Part], cache: Path) -> _Outcome:
    missing = [part for part in parts if not (cache / f"{part.key}.summary").exists()]
    for part, outcome in _run_parts(client, arguments, missing):
        if outcome.is_done:
            _store(cache / f"{part.key}.summary", outcome.output)
        else:
            _store(
                cache / f"{part.key}.error", outcome.messages.removeprefix(_ERROR_PREFIX.encode())
            )
    done = _run([*arguments, "--parts-are-done", f"--cache={cache}"])
    return _Outcome(
        done.status, done.output, _note_reuse(len(parts) - len(missing)) + done.messages
    )


def _sizes(listing: bytes) -> list[int]:
    return [Path(os.fsdecode(name)).stat().st_size for name in listing.splitlines()]


def _earlier_export(note: Path) -> _Outcome | None:
    try:
        status, output, messages, sizes = json.loads(note.read_bytes())
        outcome = _Outcome(status, os.fsencode(output), os.fsencode(messages))
        return outcome if _sizes(outcome.output) == sizes else None
    except (OSError, ValueError):
        return None


def _export(client: Any, arguments: Sequence[str], parts: list[_Part], cache: Path) -> _Outcome:
    def note_of(part: _Part) -> Path:
        return cache / f"{hashlib.sha256(os.fsencode(part.key + part.output)).hexdigest()}.export"

    outcomes = {part: _earlier_export(note_of(part)) for part in parts}
    missing = [part for part, outcome in outcomes.items() if outcome is None]
    for part, outcome in _run_parts(client, arguments, missing):
        outcomes[part] = outcome
        # The files may be on a disk that only the worker has; then they are never reused.
        if outcome.is_done and all(map(os.path.exists, outcome.output.splitlines())):
            texts = map(os.fsdecode, (outcome.output, outcome.messages))
            fields = [outcome.status, *texts, _sizes(outcome.output)]
            _store(note_of(part), json.dumps(fields).encode())
    ended = [outcome for outcome in outcomes.values() if outcome is not None]
    status = LOST_DATA if any(outcome.status for outcome in ended) else 0
    return _Outcome(
        status if any(outcome.is_done for outcome in ended) else 1,
        b"".join(outcome.output for outcome in ended),
        _note_reuse(len(parts) - len(missing)) + b"".join(outcome.messages for outcome in ended),
    )


def _distribute(client: Any, arguments: Sequence[str], cache: AnyPath | None) -> _Outcome:
    if arguments[0] == "export":
        # Workers have environments of their own. A flag that the caller gave comes later, and wins.
        names = os.environ.get("NPUPROF_NAMES") or "current"
        arguments = ["export", f"--names={names}", *arguments[1:]]
    listed = _run([*arguments, "--list-parts"])
    if not listed.is_done:
        return listed
    fields = [os.fsdecode(field) for field in listed.output.split(b"\0")]
    parts = list(map(_Part, fields[0:-1:3], fields[1::3], fields[2::3]))
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "npuprof"
    folder = Path(cache or usual).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    if arguments[0] == "cluster":
        return _cluster(client, arguments, parts, folder)
    done = _export(client, arguments, parts, folder)
    return _Outcome(done.status or listed.status, done.output, listed.messages + done.messages)


def cluster(client: Any, path: AnyPath, *options: str, cache: AnyPath | None = None) -> Any:
    """`npuprof cluster PATH --json OPTION...` on a Dask client. Returns the parsed answer."""
    done = _distribute(client, ["cluster", str(Path(path).absolute()), "--json", *options], cache)
    if not done.is_done:
        raise Error(os.fsdecode(done.messages).strip())
    if done.status == LOST_DATA:
        warnings.warn(os.fsdecode(done.messages), DamageWarning, stacklevel=2)
    return json.loads(done.output)


def export(client: Any, path: AnyPath, *options: str, cache: AnyPath | None = None) -> Analysis:
    """`npuprof export PATH OPTION...` on a Dask client."""
    done = _distribute(client, ["export", str(Path(path).absolute()), *options], cache)
    return conclude(done.status, done.messages + done.output)


def main() -> None:
    """For `--scheduler`. The arguments are the address, the cache or "", and the command's own."""
    address, cache, *arguments = sys.argv[1:]
    try:
        with importlib.import_module("distributed").Client(address) as client:
            done = _distribute(client, arguments, cache)
    except ImportError as error:
        sys.exit(f"{_ERROR_PREFIX}--scheduler needs Dask in {sys.executable}: {error}")
    except (OSError, ValueError) as error:
        sys.exit(f"{_ERROR_PREFIX}{address}: {error}")
    sys.stderr.buffer.write(done.messages)
    sys.stdout.buffer.write(done.output)
    sys.exit(done.status)
