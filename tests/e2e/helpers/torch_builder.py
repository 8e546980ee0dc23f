"""Writes small torch_npu folders itself, apart from the simulator. Times are nanoseconds."""

import json
import struct

from helpers.torch_scenarios import MEMORY, OPERATORS, QUEUE, item

WALL_NS = 1_750_000_000_000_000_000
PROCESS = 77
NAME, DATA_TYPES, SHAPES, STACK = 2, 3, 4, 8


class TorchFolder:
    def __init__(self, path, wall_ns=WALL_NS):
        self.path = path
        (path / "FRAMEWORK").mkdir(parents=True)
        info = {
            "config": {"common_config": {"activities": ["ProfilerActivity.CPU"]}},
            "start_info": {"syscnt_enable": False},
            "end_info": {"collectionTimeEnd": wall_ns, "MonotonicTimeEnd": 0},
        }
        (path / "profiler_info.json").write_text(json.dumps(info))

    def append(self, file, data):
        with (self.path / "FRAMEWORK" / file).open("ab") as out:
            out.write(data)

    def operator(self, name, start, end, thread=1, sequence=-1, forward_thread=0, fields=None):
        fixed = struct.pack(
            "<3q4QB?", start, end, sequence, PROCESS, thread, thread, forward_thread, 0, False
        )
        texts = {NAME: name, **(fields or {})}
        encoded = (
            item(kind, text if isinstance(text, bytes) else text.encode())
            for kind, text in texts.items()
        )
        self.append(OPERATORS, item(1, fixed + b"".join(encoded)))

    def queue_event(self, event, time, correlation, thread, name):
        fixed = struct.pack("<q4Q", time, event, correlation, thread, PROCESS)
        self.append(QUEUE, item(2, fixed + item(1, name.encode())))

    def memory_event(self, event, time, address, size, *, has_component=True, device_type=20):
        numbers = struct.pack("<7q2b", address, time, size, 1 << 20, 2 << 20, 0, 5, device_type, 3)
        flags = bytes([0, event, 0] if has_component else [event, 0])
        self.append(MEMORY, item(3, numbers + flags + struct.pack("<2Q", 1, PROCESS)))
