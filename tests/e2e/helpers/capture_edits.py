"""Changes to a simulated capture, for what collectors may write and the simulator does not."""

import struct
from itertools import pairwise

COMMUNICATION, MASTER, SLAVE = 5500, 0x10001, 0x10002


def only_slice(capture, source):
    (path,) = capture.rglob(f"*{source}*.slice_0")
    return path


def records(path, size):
    data = path.read_bytes()
    return [bytearray(data[at : at + size]) for at in range(0, len(data), size)]


def rewrite(path, parts):
    data = b"".join(parts)
    path.write_bytes(data)
    path.with_name(f"{path.name}.done").write_text(f"filesize:{len(data)}\n")


def use_real_timer(capture):
    """A real tick is no whole number of nanoseconds."""
    (path,) = capture.glob("device_*/info.json.?")
    rewrite(path, [path.read_bytes().replace(b'_frequency":"50"', b'_frequency":"49.999001"')])


def order_logs_by_time(capture):
    """The vendor finds an iteration's logs by bisection. The simulator writes in launch order."""
    for source, size, offset in (("stars_soc", 64, 8), ("ffts_profile", 128, 120)):
        path = only_slice(capture, source)
        logs = records(path, size)
        rewrite(path, sorted(logs, key=lambda log: struct.unpack_from("<Q", log, offset)))


def end_on_side_streams(capture):
    """The last task of each collective no longer counts towards its span."""
    path = only_slice(capture, "api_event")
    calls = records(path, 40)
    for call, following in pairwise(calls):
        if call[2:8] == struct.pack("<HI", COMMUNICATION, MASTER) != following[2:8]:
            call[4:8] = struct.pack("<I", SLAVE)
    rewrite(path, calls)
    types = only_slice(capture, "type_info_dic")
    rewrite(types, [types.read_bytes(), b"5500_%d:slave\n" % SLAVE])


def loop_in_one_run(capture):
    """The model starts and ends once, with all iterations in between."""
    path = only_slice(capture, "ts_track")
    marks = records(path, 40)
    starts, ends = ([m for m in marks if m[36:38] == struct.pack("<H", tag)] for tag in (0, 1))
    rewrite(path, [mark for mark in marks if mark not in starts[1:] + ends[:-1]])


def shorten_captured_operators(capture):
    """Older runtimes write records of one size, which hold three tensors."""
    path = only_slice(capture, "variable.capture_op_info")
    data, short = path.read_bytes(), []
    while data:
        size = 24 + struct.unpack_from("<I", data, 12)[0]
        record, data = bytearray(data[: min(size, 220)].ljust(256, b"\0")), data[size:]
        record[84] = min(record[84], 3)
        short.append(record)
    path.unlink()
    path.with_name(f"{path.name}.done").unlink()
    rewrite(path.with_name("aging.additional.capture_op_info.slice_0"), short)


def mark_steps_on_ai_cpu(is_old, capture):
    """The AI CPU reports a model's starts and ends if queues drive it."""
    track, kept, moved = only_slice(capture, "ts_track"), [], []
    for record in records(track, 40):
        kind, *mark = struct.unpack("<xB6xQQQ4xH2x", record)
        if kind != 10 or mark[-1] > 1:
            kept.append(record)
        elif is_old:
            moved.append(struct.pack("<HH4xQQIH34x", 0x5A5A, 61, *mark))
        else:
            moved.append(struct.pack("<HHI4xIQQIH218x", 0x5A5A, 6000, 2, 24, *mark))
    rewrite(track, kept)
    stem = "DATA_PREPROCESS.AICPU_MODEL" if is_old else "aicpu.data"
    path = track.with_name(track.name.replace("ts_track.data", stem))
    rewrite(path, [path.read_bytes() if path.exists() else b"", *moved])
