"""npuprof, standing in for get_msprof_info.py: what MindSpore asks of a capture's host folder."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from .engine import StandInError, exit_status, read_json
from .script_form import add_folder_option


def _describe(folder: Path) -> None:
    files = [path for path in sorted(folder.glob("info.json*")) if path.suffix != ".done"]
    info = read_json(files[0] if files else folder / "info.json")
    if not isinstance(info, dict):
        raise StandInError(f"{files[0]}: is not a JSON object")
    data = {
        "host_info": {"cpu_info": info.get("CPU", []), "Host Computer Name": info.get("hostname")},
        "version_info": {"drv_version": info.get("drvVersion", 0)},
    }
    print(json.dumps({"status": 0, "info": "", "data": data}))


def main(words: list[str]) -> int:
    parser = add_folder_option(argparse.ArgumentParser("get_msprof_info.py", description=__doc__))
    return exit_status(lambda: _describe(parser.parse_args(words).folder))
