"""The records of FRAMEWORK/, as src/layout/torch_records.h and mindspore_records.h lay them out."""

import struct

OPERATORS = "torch.op_range"
MEMORY = "torch.memory_usage"
PYTHON_NAMES = "torch.python_tracer_hash"
PYTHON_EVENTS = "torch.python_tracer_func"
COLLECTIONS = "torch.gc_record"
MINDSPORE_RANGES = "mindspore.op_range"

NAME, DATA_TYPES, SHAPES, STACK, MODULES, FLOPS = 2, 3, 4, 8, 9, 10
USER_SCOPE = 7
CPU, NPU = 0, 20
MODULE_MARK = "######"

_OPERATOR = struct.Struct("<3q4Q2B")
_MEMORY = struct.Struct("<7q2b3B2Q")
_MINDSPORE_RANGE = struct.Struct("<5Qi3Hb3B")
PYTHON_EVENT = struct.Struct("<q3QB")
COLLECTION = struct.Struct("<Q2q")


def _tlv(kind: int, value: bytes) -> bytes:
    return struct.pack("<HI", kind, len(value)) + value


def _record(kind: int, fixed: bytes, fields: dict[int, str]) -> bytes:
    texts = (_tlv(field, text.encode(errors="replace")) for field, text in fields.items())
    return _tlv(kind, fixed + b"".join(texts))


def shapes_text(shapes: list[list[int]]) -> str:
    return ";".join(",".join(map(str, each)) for each in shapes)


def operator(
    span: tuple[int, int],
    process: int,
    thread: int,
    fields: dict[int, str],
    sequence: int = -1,
    forward_thread: int = 0,
    scope: int = USER_SCOPE,
) -> bytes:
    fixed = _OPERATOR.pack(*span, sequence, process, thread, thread, forward_thread, scope, 0)
    return _record(1, fixed, fields)


def memory(
    ns: int,
    process: int,
    thread: int,
    device: tuple[int, int],
    address: int,
    change: int,
    totals: tuple[int, int],
) -> bytes:
    """`device` is its type and number, and `totals` are the allocated and reserved bytes."""
    is_release = change < 0
    fixed = _MEMORY.pack(
        address, ns, change, *totals, totals[0], 0, *device, 0, is_release, 0, thread, process
    )
    return _record(3, fixed, {})


def python_name(key: int, name: str) -> bytes:
    return _record(4, struct.pack("<Q", key), {1: name})


def mindspore_range(ticks: tuple[int, int], thread: int, name: str) -> bytes:
    no_flow = 2**64 - 1
    fixed = _MINDSPORE_RANGE.pack(thread, no_flow, 0, *ticks, thread, 0, 0, 0, -1, 1, 0, 0)
    return _record(0, fixed, {13: name, 14: name, 15: "Python", 16: "PythonObserved"})
