"""Analysis afterwards, with the options that were saved at recording."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from npuprof import analysis


def analyse(
    profiler_path: str | os.PathLike[str],
    max_process_number: int | None = None,
    pretty: Any = False,
    step_list: list[int] | None = None,
    data_simplification: bool | None = None,
    *,
    export_type: Any = None,
    force: bool = False,
) -> list[analysis.Analysis]:
    """As `npuprof.analyse`, for each folder at or under the path.

    `export_type` and `data_simplification` are those of the recording, unless given.
    """
    path = Path(profiler_path).expanduser()
    folders = sorted({file.parent for file in path.rglob("profiler_info*.json")})
    saved = {folder: analysis.recorded_options(folder) for folder in folders}
    given = {"export_type": export_type, "data_simplification": data_simplification, "force": force}
    chosen = {name: value for name, value in given.items() if value is not None}
    return [
        analysis.analyse(folder, max_process_number, pretty, step_list, **{**options, **chosen})
        for folder, options in (saved or {path: {}}).items()
    ]
