"""Files beyond the documented limits are refused by name, within a small memory."""

import gzip
import subprocess
from functools import cache

import pytest
from helpers.asking import in_a_row, write_kernels
from helpers.harness import binary, npuprof

HEADINGS = b"Name,Start Time(us),Duration(us)\n"


@cache
def memory_cap():
    """None under a sanitizer, which cannot start with one."""
    cap = ("prlimit", f"--data={400 << 20}", "--core=0")
    result = subprocess.run([*cap, binary(), "--version"], capture_output=True, check=False)
    return cap if result.returncode == 0 else ()


def refusal(path, status):
    return npuprof("cluster", path, "-j", 2, prefix=memory_cap(), status=status).stderr


@pytest.mark.parametrize(
    ("name", "start", "filling"),
    [("a.db.gz", b"", b"\0"), ("a.csv.gz", HEADINGS, b"\n"), ("a.json.gz", b"[", b"{},0,")],
)
def test_a_small_file_that_unzips_to_gigabytes(name, start, filling, tmp_path):
    member = gzip.compress(filling * ((1 << 20) // len(filling)))
    (tmp_path / name).write_bytes(gzip.compress(start) + member * 4096)
    assert f"{name}: unzips to over 250 times" in refusal(tmp_path / name, 1)


@pytest.mark.parametrize(
    ("name", "start", "mebibytes", "cause"),
    [
        ("a.csv", HEADINGS + b'x,1,2\n"', 17, "row that is over the limit of 16 MiB"),
        ("a.json", b'["', 65, "value over the limit of 64 MiB"),
    ],
)
def test_a_value_without_an_end(name, start, mebibytes, cause, tmp_path):
    (tmp_path / name).write_bytes(start + b"x" * (mebibytes << 20))
    assert cause in refusal(tmp_path / name, (1, 3))


@pytest.mark.parametrize(
    ("content", "size", "cause"),
    [
        (b"{", 3 << 30, "is over the 2 GiB limit"),
        (b"{", 1 << 30, "does not fit in memory"),
        (b"[" * 300 + b"]" * 300, 600, "is nested deeper than the limit of 256"),
    ],
    ids=["size", "memory", "nesting"],
)
def test_a_communication_file_costs_only_itself(content, size, cause, tmp_path):
    if "memory" in cause and not memory_cap():
        size, cause = 1 << 20, "is not valid JSON"
    write_kernels(tmp_path, in_a_row([[("a", 10), ("hcom_allReduce__1_0_1", 10)]]))
    path = next(tmp_path.glob("*/ASCEND*")) / "communication.json"
    with path.open("wb") as file:
        file.write(content)
        file.truncate(size)
    assert f"{path}: {cause}" in refusal(tmp_path, 3)
