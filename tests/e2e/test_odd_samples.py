"""Sources that only some chips have, with no sample, one, counts that wrap, or time going back.

test_samples.py does the same for the sources that most chips share.
"""

import re
from dataclasses import dataclass
from functools import cache

import pytest
from helpers.capture_edits import records, rewrite
from helpers.harness import export, writable_copy
from helpers.sample_harness import ALL_FORMATS
from helpers.simulated_scenarios import simulate


@dataclass(frozen=True)
class Source:
    chip: str
    files: str
    size: int  # Of a record; 0 for lines of text.
    counts: slice | None  # Where in a record they lie.
    outputs: str  # Summaries, and in capitals tables of the database.
    flags: str = "--all-sources"
    is_ordered: bool = False  # The order of its records is all that says when they were taken.


SOURCES = {
    "ub": Source("950", "ub.data", 128, slice(16, 32), "ub UB"),
    "soc": Source("950", "stars_soc_profile", 64, slice(24, 64), "LOW_POWER QOS SIO CHIP_TRANS"),
    "ccu_channel": Source("950", "ccu?.stat", 2816, slice(8, 20), "ccu_channel"),
    "ccu_mission": Source("950", "ccu?.instr", 64, slice(0, 32), "ccu_mission CCU"),
    "dpu": Source("950", "dpu_hccl_info", 256, slice(104, 112), "DPU_TASK"),
    "soc_pmu": Source(
        "950", "socpmu", 80, slice(16, 80), "soc_pmu l2_cache page_fault", is_ordered=True
    ),
    "pipe_trace": Source("950", "instr.biu", 4, None, "INSTR", is_ordered=True),
    "blocks": Source("950", "ffts_profile", 128, slice(32, 112), "TASK_PMU_INFO"),
    "cores_950": Source(
        "950", "ffts_profile", 112, slice(8, 96), "SAMPLE_PMU_TIMELINE", "--sample-cores"
    ),
    "vector_cores": Source(
        "310p", "aiVectorCore", 96, slice(8, 80), "ai_vector_core_utilization", "--sample-cores"
    ),
    "pipe_samples": Source(
        "910b", "instr.group_*aiv", 64, slice(32, 64), "INSTR_SAMPLE", is_ordered=True
    ),
    "voltage": Source("910b", "lpmInfoConv", 888, slice(16, 20), "VOLTAGE"),
    "netdev_stats": Source("910b", "netdev_stats", 0, None, "NETDEV_STATS"),
    "llc_bandwidth": Source("310", "llc.data", 0, None, "llc_bandwidth"),
    "llc_capacity": Source("310", "llc.data", 0, None, "llc_aicpu llc_ctrlcpu", "--llc-capacity"),
}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """Gives a simulated capture and its export. Tests only read them."""

    @cache
    def job(chip, flags):
        folder = tmp_path_factory.mktemp(chip)
        options = f"--chip {chip} {flags} --ranks 2 --layers 1 --steps 1"
        capture = simulate(folder / "raw", options)["ranks"][0]["capture"]
        return capture, export(capture, folder / "out")

    return job


def wrap(parts, source):
    """Counts fall from their largest value to 0, and rise again."""
    for number, part in enumerate(parts):
        is_high = number % 2 == 0
        if source.counts:
            part[source.counts] = (b"\xff" if is_high else b"\0") * len(part[source.counts])
        elif source.size:
            part[:2] = part[:2] if part[3] >> 4 == 14 else (b"\xff\xff" if is_high else b"\0\0")
        else:
            total = b"%d" % (2**32 - 1 if is_high else 0)
            parts[number] = re.sub(rb"(?<=\d )( *)\d+\b(?!\.)", rb"\g<1>" + total, part)
    return parts


EDITS = {
    "none": lambda parts, _: [],
    "one": lambda parts, _: parts[:1],
    "repeated": lambda parts, _: parts[:1] * 3,
    "wrapping": wrap,
    "backwards": lambda parts, _: parts[::-1],
}


def rows_of(result, name):
    if name.islower():
        return result.rows(name) if f"{name}.csv" in result.files() else []
    is_there = result.query(f"SELECT 1 FROM sqlite_master WHERE name = '{name}'")
    return result.query(f"SELECT * FROM {name}") if is_there else []


def columns_with_nulls(result):
    columns = result.query(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table'"
    )
    tests = (
        f"""SELECT '{t}.{c}' FROM "{t}" WHERE "{c}" IS NULL OR "{c}" IN (9e999, -9e999)"""
        for t, c in columns
    )
    return set(result.query(" UNION ".join(tests)))


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", SOURCES)
def test_odd_samples_give_finite_values(name, edit, jobs, tmp_path, out):
    source = SOURCES[name]
    original, sound = jobs(source.chip, source.flags)
    outputs = source.outputs.split()
    assert all(rows_of(sound, output) for output in outputs)
    capture = writable_copy(original, tmp_path / original.name)
    for path in capture.rglob(f"*{source.files}*.slice_0"):
        lines = path.read_bytes().splitlines(keepends=True)
        rewrite(path, EDITS[edit](records(path, source.size) if source.size else lines, source))
    ours = export(capture, out, *ALL_FORMATS, status=(0, 3))
    ours.assert_well_formed()
    for file, data in ours.contents().items():
        assert file.endswith((".db", ".pftrace")) or not re.search(
            rb"(?i)\b(nan|inf|infinity)\b", data
        )
    # SQLite reads NaN as NULL.
    assert columns_with_nulls(ours) <= columns_with_nulls(sound)
    assert ours.column("op_summary", "Op Name") == sound.column("op_summary", "Op Name")
    counts = [[len(rows_of(result, output)) for output in outputs] for result in (ours, sound)]
    if edit == "none":
        assert all(left < whole for left, whole in zip(*counts, strict=True))
    elif edit == "backwards" and not source.is_ordered:
        assert ours.stderr == sound.stderr and counts[0] == counts[1]
