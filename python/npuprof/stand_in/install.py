"""Install a stand-in for msprof in a folder of its own. Nothing outside that folder changes."""

from __future__ import annotations

import argparse
import shlex
import shutil
import sys
from pathlib import Path

# Frameworks look for the first three, by the part of msprof's real path before "tools".
LAUNCHERS = {
    "tools/profiler/bin/msprof": "binary_form",
    "tools/profiler/profiler_tool/analysis/msprof/msprof.py": "script_form",
    "tools/profiler/profiler_tool/analysis/interface/get_msprof_info.py": "info",
    # The real msprof runs this one after a job, in place of Python.
    "tools/profiler/npuprof/exporter": "collecting",
}
LIBRARY = "tools/profiler/npuprof"
LAUNCHER = """#!/usr/bin/env python3
# npuprof's stand-in.
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[{depth}] / "{library}"))
from stand_in.{module} import main

sys.exit(main(sys.argv[1:]))
"""


def install(folder: Path, program: Path) -> Path:
    """Returns the folder to put on PATH. Raises ValueError for a folder that will not do."""
    if "tools" in str(folder):
        raise ValueError(f'{folder}: frameworks cut this path at "tools"; choose another')
    library = folder / LIBRARY
    if folder.exists() and any(folder.iterdir()) and not library.is_dir():
        raise ValueError(f"{folder}: is not a new or empty folder, nor an earlier stand-in")
    if not program.is_file():
        raise ValueError(f"{program}: is not the npuprof command; name it with --npuprof")
    ignored = shutil.ignore_patterns("__pycache__")
    source = Path(__file__).resolve().parent
    shutil.copytree(source, library / "stand_in", ignore=ignored, dirs_exist_ok=True)
    (library / "npuprof").unlink(missing_ok=True)
    (library / "npuprof").symlink_to(program)
    for name, module in LAUNCHERS.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(LAUNCHER.format(depth=name.count("/"), library=LIBRARY, module=module))
        path.chmod(0o755)
    return folder / "tools/profiler/bin"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    bundled = Path(__file__).absolute().parents[1] / "bin" / "npuprof"
    parser.add_argument("--npuprof", type=Path, default=bundled, help="(the package's own)")
    arguments = parser.parse_args()
    try:
        programs = install(arguments.folder.resolve(), arguments.npuprof.resolve())
    except (OSError, ValueError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    print(f"export PATH={shlex.quote(str(programs))}:$PATH")
    return 0


if __name__ == "__main__":
    sys.exit(main())
