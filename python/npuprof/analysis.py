"""Stands in for the `analyse` of torch_npu and of MindSpore.

The command does the work, in a process of its own. So a daemon may call it, the GIL is free, and
neither a crash nor the export's memory can touch the job.
"""

from __future__ import annotations

import enum
import json
import os
import subprocess
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union

from npuprof.command import PROGRAM
from npuprof.errors import DamageWarning, Error

ExportType = Union[str, enum.Enum]

LOG_NAME = "npuprof.log"
_MESSAGE_PREFIX = "npuprof: "
LOST_DATA = 3
_MOST_THREADS = 1024
# The vendor's text export writes the database too.
_FORMATS = {"text": ("csv", "json", "db"), "db": ("db",)}


@dataclass(frozen=True)
class Analysis:
    files: tuple[Path, ...]
    messages: tuple[str, ...]
    lost_data: bool


def _formats(export_type: ExportType | Iterable[ExportType]) -> str:
    chosen = [export_type] if isinstance(export_type, (str, enum.Enum)) else list(export_type)
    words = [str(getattr(each, "value", each)).strip().lower() for each in chosen]
    if not words or not set(words) <= _FORMATS.keys():
        raise ValueError(f"export_type: {export_type!r} is not 'text', 'db' or a list of those")
    return ",".join(sorted({form for word in words for form in _FORMATS[word]}))


def recorded_options(folder: Path) -> dict[str, Any]:
    """The arguments of `analyse` that a framework saved with a recording. Older releases save
    fewer, and a damaged file is reported by the analysis."""
    try:
        file = min(folder.glob("profiler_info*.json"))
        info = json.loads(file.read_text(encoding="utf-8-sig"))
        saved = info.get("profiler_parameters") or info["config"]["experimental_config"]
        found = {name.lstrip("_"): value for name, value in saved.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
    names = ("export_type", "data_simplification")
    return {name: found[name] for name in names if found.get(name) is not None}


def _command(
    profiler_path: str | os.PathLike[str],
    max_process_number: int | None = None,
    pretty: bool = False,
    step_list: Iterable[int] | None = None,
    data_simplification: bool = True,
    export_type: ExportType | Iterable[ExportType] | None = None,
    output: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> list[str]:
    # An absolute path cannot be taken for an option.
    command = [str(PROGRAM), "export", str(Path(profiler_path).expanduser().absolute())]
    # MindSpore's default is 0 on one core.
    if max_process_number:
        command.append(f"--jobs={min(max_process_number, _MOST_THREADS)}")
    if pretty:
        command.append("--pretty")
    if steps := ",".join(map(str, step_list or ())):
        command.append(f"--steps={steps}")
    if not data_simplification:
        command.append("--with-msprof-files")
    if export_type is not None:
        command.append(f"--format={_formats(export_type)}")
    if output is not None:
        command += ["-o", str(Path(output).expanduser().absolute())]
    if force:
        command.append("--force")
    return command


def conclude(status: int, printed: bytes) -> Analysis:
    lines = os.fsdecode(printed).splitlines()
    files = tuple(Path(line) for line in lines if line.startswith("/"))
    messages = tuple(line.removeprefix(_MESSAGE_PREFIX) for line in lines if line[:1] != "/")
    if status not in (0, LOST_DATA):
        raise Error("\n".join(messages) or f"npuprof export ended with status {status}")
    if status == LOST_DATA:
        warnings.warn("\n".join(messages), DamageWarning, stacklevel=3)
    return Analysis(files, messages, status == LOST_DATA)


def analyse(
    profiler_path: str | os.PathLike[str],
    max_process_number: int | None = None,
    pretty: bool | ExportType | Iterable[ExportType] | None = False,
    step_list: Iterable[int] | None = None,
    data_simplification: bool = True,
    *,
    export_type: ExportType | Iterable[ExportType] | None = None,
    output: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Analysis:
    """Exports each capture at or under `profiler_path`, in place or into `output`.

    The third argument is MindSpore's `pretty`, or else torch_npu's `export_type`.
    `max_process_number` limits the threads. Raw data is never removed, and earlier results that
    cannot be made again are removed only with `force`.
    """
    if not isinstance(pretty, bool) and pretty is not None:
        export_type = pretty
    options = (max_process_number, pretty is True, step_list, data_simplification, export_type)
    done = subprocess.run(
        _command(profiler_path, *options, output, force),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    return conclude(done.returncode, done.stderr + done.stdout)


@dataclass(frozen=True)
class DetachedAnalysis:
    process: subprocess.Popen[bytes]
    log: Path
    log_start: int = 0  # Earlier analyses keep their lines.

    def wait(self, timeout: float | None = None) -> Analysis:
        return conclude(self.process.wait(timeout), self.log.read_bytes()[self.log_start :])


def analyse_detached(profiler_path: str | os.PathLike[str], **options: Any) -> DetachedAnalysis:
    """Starts `analyse` with those keyword arguments, to go on even after this process has ended.

    What it prints is added to npuprof.log, in `output` or else in `profiler_path`.
    """
    command = _command(profiler_path, **options)
    log = Path(options.get("output") or profiler_path).expanduser().absolute() / LOG_NAME
    try:
        if options.get("output"):
            log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as file:
            log_start = file.tell()
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
            )
    except OSError as error:
        raise Error(f"{error.filename}: {error.strerror}") from error
    return DetachedAnalysis(process, log, log_start)
