"""Changes to a simulated MindSpore folder, for what the simulator does not write by itself."""

import json
import shutil
import struct
from collections import namedtuple

RANGES = "FRAMEWORK/mindspore.op_range"
MEMORY = "FRAMEWORK/mindspore.memory_usage"
SHAPES = "FRAMEWORK/mindspore.record_shapes"
NAME, FULL_NAME = 13, 14
NO_FLOW = RELEASE = 2**64 - 1

RANGE_LAYOUT = struct.Struct("<5Qi3Hb3?")
Range = namedtuple(
    "Range", "thread flow step start end process module event stage level own is_stage is_frame"
)


def tlv(kind, value):
    return struct.pack("<HI", kind, len(value)) + value


def split_tlv(data):
    at = 0
    while at < len(data):
        kind, length = struct.unpack_from("<HI", data, at)
        yield kind, data[at + 6 : at + 6 + length]
        at += 6 + length


def encode_range(fixed, fields):
    return tlv(0, RANGE_LAYOUT.pack(*fixed) + b"".join(tlv(*field) for field in fields.items()))


def read_ranges(folder):
    return [
        (Range(*RANGE_LAYOUT.unpack_from(record)), dict(split_tlv(record[RANGE_LAYOUT.size :])))
        for _, record in split_tlv((folder / RANGES).read_bytes())
    ]


def edit_ranges(folder, edit):
    """`edit` gets each range's fixed part and its fields, and returns the new part or None."""
    edited = ((edit(fixed, fields), fields) for fixed, fields in read_ranges(folder))
    (folder / RANGES).write_bytes(b"".join(encode_range(*each) for each in edited if each[0]))


def memory_event(ns, address, size, owner=b""):
    totals = (3 << 20, 4 << 20, 8 << 20, 0, 0)
    fixed = struct.pack("<i11QI4B", 0, 1, 1, ns, address, size, *totals, 77, 0, 0, 0, 0, 0)
    return tlv(13, fixed + tlv(NAME, owner))


def edit_json(path, edit):
    document = json.loads(path.read_text())
    edit(document)
    path.write_text(json.dumps(document))


def edit_info(folder, edit):
    edit_json(next(folder.glob("profiler_info_*.json")), edit)


def set_parameters(folder, **parameters):
    edit_info(folder, lambda info: info["profiler_parameters"].update(parameters))


def without_stacks(folder):
    edit_ranges(folder, lambda fixed, _: None if fixed.is_frame else fixed)
    set_parameters(folder, with_stack=False)


def without_schedule(folder):
    edit_ranges(folder, lambda fixed, fields: None if b"ProfilerStep" in fields[NAME] else fixed)
    set_parameters(folder, is_set_schedule=False)


def npu_only(folder):
    shutil.rmtree(folder / "FRAMEWORK")
    (folder / "FRAMEWORK").mkdir()
    set_parameters(folder, activities=["NPU"], record_shapes=False, with_stack=False)


def cpu_only(folder):
    shutil.rmtree(next(folder.glob("PROF_*")))
    set_parameters(folder, activities=["CPU"], profile_memory=False)


def as_version_26(folder):
    """It has no record_shapes, and lacks the event that 2.7 numbers 50."""

    def downgrade(info):
        info.update(ms_version="2.6.0", context_mode=1)
        for name in ("record_shapes", "sys_io", "sys_interconnection", "host_sys"):
            del info["profiler_parameters"][name]

    edit_info(folder, downgrade)
    edit_ranges(folder, lambda fixed, _: fixed._replace(event=fixed.event - (fixed.event > 50)))
    (folder / SHAPES).unlink()


def with_iterator(folder):
    """Batches go to an iterator on the host, and not to the device's queue."""
    queue = folder / "FRAMEWORK/device_queue_profiling_0.txt"
    queue.unlink()
    lines = (f"1 16 {batch} {batch % 3} {1000 + batch * batch}\n" for batch in range(1, 6))
    queue.with_name("dataset_iterator_profiling_0.txt").write_text("".join(lines))


def with_strained_pipeline(folder):
    """The source is starved of workers; the map is idle, and drains its input."""

    def queues(pipeline):
        operations = pipeline["op_info"]
        operations[0]["op_type"] = "DeviceQueueOp"
        for operation, sizes in zip(operations[2:], ([0, 0, 0, 1], [2, 3], [1, 2]), strict=True):
            operation["metrics"]["output_queue"]["size"] = sizes

    def loads(cpu):
        for operation in cpu["op_info"]:
            if percent := {3: 30, 4: 190}.get(operation["op_id"]):
                operation["metrics"] = {"sys_utilization": [1], "user_utilization": [percent]}

    edit_json(folder / "FRAMEWORK/pipeline_profiling_0.json", queues)
    edit_json(folder / "FRAMEWORK/minddata_cpu_utilization_0.json", loads)


def with_odd_records(folder):
    """What real runs have now and then, and the analyser treats in ways of its own."""
    launch_task = 32
    ranges = read_ranges(folder)
    launches = [at for at, (fixed, _) in enumerate(ranges) if fixed.event == launch_task]
    changes = (
        {"start": 0},  # It began before the profiler did.
        {"module": 200},  # A later version's.
        {"event": 200},
        {"thread": 7},
        {"flow": 2},  # Used twice.
    )
    for at, change in zip(launches[3:], changes, strict=False):
        ranges[at] = (ranges[at][0]._replace(**change), ranges[at][1])
    inner, fields = ranges[launches[10]]
    outer = inner._replace(start=inner.start - 2, end=inner.end + 2, flow=NO_FLOW)
    ranges.append((outer, fields | {FULL_NAME: "recompute_Default/注意力/Outer-op1".encode()}))
    (folder / RANGES).write_bytes(b"".join(encode_range(*each) for each in ranges))
    # Released before it was seen allocated, and then cut into pieces.
    sizes = (RELEASE, 4096, 1024, RELEASE)
    with (folder / MEMORY).open("ab") as file:
        file.writelines(memory_event(1000 * at, 64, size, b"cut") for at, size in enumerate(sizes))
