"""The real captures, damaged in a thousand seeded ways."""

import os
import random
import re
import shutil
from dataclasses import dataclass

import pytest
from helpers.harness import Export, npuprof, writable_copy
from helpers.sample_harness import ALL_FORMATS

WAYS = {
    "310b-host-only": 50,
    "310b-level1": 250,
    "310b-unnamed-task": 100,
    "910b-l2cache": 350,
    "910b-level1": 150,
    "910b-matmul": 50,
    "910b-mix-aicpu": 25,
    "910b-qwen": 25,
}
# A sanitized binary takes much longer for each.
SHARE = 10 if "ASAN_OPTIONS" in os.environ else 1
COUNTED = ("TASK", "CANN_API", "COMPUTE_TASK_INFO", "TASK_PMU_INFO")
UNREAD = ("incompatible_features.json",)


def done_file(path):
    return path.with_name(path.name + ".done")


def cut(chance, path, _others):
    data = path.read_bytes()
    # The last bytes of a text file may be blank.
    return {path: data[: chance.randrange(len(data.rstrip()))]}


def flip(chance, path, _others):
    data = bytearray(path.read_bytes())
    for _ in range(chance.choice((1, 1, 3, 20))):
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    return {path: data}


def delete(chance, path, _others):
    return {path: None} | ({done_file(path): None} if chance.randrange(2) else {})


def swap(chance, path, others):
    """Two files trade their contents, or two stretches of one file their places."""
    data = path.read_bytes()
    if chance.randrange(2):
        other = chance.choice(others)
        return {path: other.read_bytes(), other: data}
    a, b, c, d = sorted(chance.randrange(len(data) + 1) for _ in range(4))
    return {path: data[:a] + data[c:d] + data[b:c] + data[a:b] + data[d:]}


def empty(_chance, path, _others):
    return {path: b""}


def apply(contents):
    """Returns what undoes it."""
    before = {path: path.read_bytes() if path.exists() else None for path in contents}
    for path, data in contents.items():
        path.unlink(missing_ok=True) if data is None else path.write_bytes(data)
    return before


@dataclass
class Outcome:
    status: int
    messages: set
    rows: dict


def outcome_of(capture, out, *, reads_files):
    shutil.rmtree(out, ignore_errors=True)
    result = npuprof("export", capture, "-o", out, *ALL_FORMATS, status=(0, 1, 3))
    ours = Export(out)
    assert bool(re.search("npuprof: (damage|error): ", result.stderr)) == (result.returncode != 0)
    assert bool(ours.files()) == (result.returncode != 1), result.stderr
    if reads_files:
        ours.assert_well_formed()
    rows = dict.fromkeys(COUNTED, 0)
    if ours.files():
        for table in rows.keys() & {
            name for (name,) in ours.query("SELECT name FROM sqlite_master")
        }:
            ((rows[table],),) = ours.query(f"SELECT count(*) FROM {table}")
    return Outcome(result.returncode, set(result.stderr.splitlines()), rows)


def fault_of(damage, path, ours, sound):
    told = "\n".join(ours.messages - sound.messages)
    is_slice = path.parent.name == "data"
    is_missed = done_file(path).exists() if is_slice else path.name not in UNREAD
    if damage in (cut, delete, empty) and is_missed:
        return "" if ours.status != 0 and path.name in told else "the file is not named"
    lost = [table for table in COUNTED if ours.rows[table] < sound.rows[table]]
    return f"{lost} lost rows in silence" if lost and not told else ""


@pytest.mark.parametrize("name", WAYS)
def test_damage_never_crashes_and_losses_are_told(name, shared, tmp_path, out):
    capture = writable_copy(shared.capture(name), tmp_path / "PROF_damaged")
    files = [p for p in sorted(capture.rglob("*")) if p.is_file() and p.suffix != ".done"]
    slices = [path for path in files if path.parent.name == "data"]
    sound = outcome_of(capture, out, reads_files=False)
    faults = []
    for seed in range(max(WAYS[name] // SHARE, 5)):
        chance = random.Random(f"{name} {seed}")
        damage = (cut, flip, delete, swap, empty)[seed % 5]
        path = chance.choice(slices if chance.randrange(4) else files)
        undo = apply(damage(chance, path, files))
        ours = outcome_of(capture, out, reads_files=seed % 23 == 1)
        if fault := fault_of(damage, path, ours, sound):
            faults.append(f"{seed}: {damage.__name__} {path.relative_to(capture)}: {fault}")
        apply(undo)
    assert not faults, "\n".join(faults)
