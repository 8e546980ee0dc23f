#!/usr/bin/env python3
"""Runs clang-tidy on the units of a build folder, or on the files named.

A unit that passed before is not checked again while nothing that it depends on has changed: its
command, every file that it includes, the checks, and clang-tidy itself. An empty cache checks all.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-pragma-once-outside-header"]


def portable(text: bytes) -> bytes:
    """Another checkout of the same sources gets the same keys."""
    return text.replace(os.fsencode(PROJECT), b".")


@cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(portable(os.fsencode(path) + b"\0" + path.read_bytes())).digest()


def key_of(entry: dict[str, str], checks: bytes) -> str | None:
    """None if the unit's includes cannot be listed, which clang-tidy will then report."""
    words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    rule = subprocess.run([*words, "-M"], cwd=entry["directory"], capture_output=True, check=False)
    if rule.returncode != 0:
        return None
    key = hashlib.sha256(checks + portable(entry["command"].encode()))
    for name in shlex.split(os.fsdecode(rule.stdout).replace("\\\n", " "))[1:]:
        key.update(digest_of(Path(entry["directory"], name)))
    return key.hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("cache", type=Path, help="the folder that notes what has passed")
    parser.add_argument("files", type=Path, nargs="*")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    commands = json.loads((arguments.build / "compile_commands.json").read_bytes())
    entries = {Path(each["file"]): each for each in commands if not each["file"].endswith(".c")}
    version = subprocess.run([TIDY[0], "--version"], capture_output=True, check=True).stdout
    checks = version.split(b"Host CPU")[0] + digest_of(PROJECT / ".clang-tidy") + str(TIDY).encode()

    def check(unit: Path) -> str:
        key = key_of(entries[unit], checks) if unit in entries else None
        if key and (arguments.cache / key).exists():
            return "cached"
        done = subprocess.run(
            [*TIDY, "-p", arguments.build, unit], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            print(done.stdout + done.stderr, end="", flush=True)
            return "failed"
        if key:
            (arguments.cache / key).touch()
        return "checked"

    units = [file.resolve() for file in arguments.files] or list(entries)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check, units))
    print(", ".join(f"{results.count(word)} {word}" for word in ("checked", "cached", "failed")))
    return int("failed" in results or not results)


if __name__ == "__main__":
    sys.exit(main())
