"""Memory and marks, where the vendor is wrong and so cannot be the reference."""

import json
import struct

import pytest
from helpers.capture_edits import only_slice, records, rewrite
from helpers.harness import export, nanoseconds
from helpers.simulated_scenarios import simulate


@pytest.fixture
def capture(tmp_path):
    flags = "--ranks 1 --layers 1 --execution dynamic-graph"
    return simulate(tmp_path / "raw", flags)["ranks"][0]["capture"]


def test_short_sample_times_go_on_after_they_wrap(capture, out):
    for path in capture.glob("*/end_info*"):
        if path.suffix != ".done":
            info = json.loads(path.read_text())
            info["collectionTimeEnd"] = str(int(info["collectionTimeEnd"]) + 2**33)
            rewrite(path, [json.dumps(info).encode()])
    micros = [2**32 + step * 20_000 for step in range(-3, 3)]
    samples = [struct.pack("<IIQQQ", time % 2**32, 0, 0, 0, 1024) for time in micros]
    rewrite(only_slice(capture, "npu_mem.app"), samples)
    rows = [row for row in export(capture, out).rows("npu_mem") if row["event"] == "APP"]
    times = [nanoseconds(row["timestamp(us)"]) for row in rows]
    assert [round((time - times[0]) / 1000) for time in times] == [m - micros[0] for m in micros]


def test_an_unknown_module_size_is_minus_one(capture, out):
    path = only_slice(capture, "npu_module_mem")
    rewrite(path, [record[:16] + struct.pack("<q", -1) for record in records(path, 24)])
    sizes = export(capture, out).column("npu_module_mem", "Total Reserved(KB)")
    assert {float(size) for size in sizes} == {-1}


def test_each_allocation_at_an_address_has_its_row(capture, out):
    before = len(export(capture, out).rows("operator_memory"))
    path = only_slice(capture, ".additional.task_memory_info")
    changes = records(path, 256)
    rewrite(path, [changes[0], *changes])
    assert len(export(capture, out / "more").rows("operator_memory")) == before + 1


def test_a_character_may_span_two_segments_of_a_message(capture, out):
    path = only_slice(capture, "msproftx")
    first, *others = sorted(records(path, 256), key=lambda record: record[24], reverse=True)
    message = "x" * 154 + "中文"
    segments = [
        first[:26] + struct.pack("<H", number) + first[28:100] + text.ljust(156, b"\0")
        for number, text in enumerate((message.encode()[:155], message.encode()[155:]))
    ]
    rewrite(path, segments + others)
    messages = export(capture, out).column("msprof_tx", "message")
    assert message in messages and len(messages) == len(others) + 1
