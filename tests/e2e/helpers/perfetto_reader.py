"""Reads a Perfetto trace from the protobuf wire format, and checks its structure on the way.

Field numbers are those of Perfetto's protos/perfetto/trace/perfetto_trace.proto. Slices and
flows are put together as Perfetto's trace processor does it, with the events in time order.
"""

import struct
from collections import defaultdict
from dataclasses import dataclass, field

SLICE_BEGIN, SLICE_END, INSTANT, COUNTER = 1, 2, 3, 4
EVENT_NAMES, ANNOTATION_NAMES, ANNOTATION_STRINGS = 2, 3, 29


def read_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def parse(data):
    """A message's values by field number: integers for varints, otherwise bytes."""
    fields, at = {}, 0
    while at < len(data):
        key, at = read_varint(data, at)
        if key & 7 == 0:
            value, at = read_varint(data, at)
        else:
            size, at = read_varint(data, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
            value, at = data[at : at + size], at + size
        fields.setdefault(key >> 3, []).append(value)
    assert at == len(data), "a field runs past the end of its message"
    return fields


def one(fields, number, default=None):
    (value,) = fields.get(number, [default])
    return value


@dataclass
class Track:
    name: str
    parent: "Track | None"
    is_counter: bool
    pid: int | None = None
    tid: int | None = None
    events: list = field(default_factory=list)


@dataclass(eq=False)
class Slice:
    track: Track
    name: str
    start: int
    arguments: dict
    flow_ids: list
    terminating_flow_ids: list
    end: int | None = None


class Trace:
    def __init__(self, data):
        self.tracks, self.slices, self.counters = {}, [], defaultdict(list)
        self.interned, self.described = defaultdict(dict), set()
        packets = [parse(packet) for packet in parse(data)[1]]
        assert one(packets[0], 13) & 1, "the first packet must clear the incremental state"
        for packet in packets:
            assert one(packet, 10), "every packet needs a sequence id"
            if one(packet, 13, 0) & 1:
                self.interned.clear()
            self._intern(parse(one(packet, 12, b"")))
            if 60 in packet:
                self._add_track(parse(one(packet, 60)))
            if 11 in packet:
                self._add_event(one(packet, 8), parse(one(packet, 11)))
        for track in self.tracks.values():
            self._pair_slices(track)
        self.flows = list(self._join_flows())

    def _intern(self, tables):
        for table, entries in tables.items():
            for entry in map(parse, entries):
                assert one(entry, 1) not in self.interned[table]
                self.interned[table][one(entry, 1)] = one(entry, 2).decode()

    def _add_track(self, fields):
        assert one(fields, 1) not in self.tracks
        parent = self.tracks[one(fields, 5)] if 5 in fields else None
        track = Track(one(fields, 2).decode(), parent, 8 in fields)
        if 3 in fields:
            process = parse(one(fields, 3))
            track.name, track.pid = one(process, 6).decode(), one(process, 1)
        elif 4 in fields:
            thread = parse(one(fields, 4))
            track.name, track.pid, track.tid = (
                one(thread, 5).decode(),
                one(thread, 1),
                one(thread, 2),
            )
            assert track.pid == parent.pid
        elif parent and parent.tid is not None:
            # A thread's further lanes are shown beside it, in the same process.
            track.parent, track.pid, track.tid = parent.parent, parent.pid, parent.tid
        if 3 in fields or 4 in fields:
            assert (track.pid, track.tid) not in self.described, "Perfetto takes it for a reused id"
            self.described.add((track.pid, track.tid))
        self.tracks[one(fields, 1)] = track

    def _add_event(self, time, fields):
        track, kind = self.tracks[one(fields, 11)], one(fields, 9)
        assert track.is_counter == (kind == COUNTER)
        if kind == COUNTER:
            value = one(fields, 30) if 30 in fields else struct.unpack("<d", one(fields, 44))[0]
            self.counters[track.name].append((time, value))
        elif kind == SLICE_END:
            track.events.append((time, None))
        else:
            name = self.interned[EVENT_NAMES][one(fields, 10)] if 10 in fields else ""
            arguments = dict(self._annotation(parse(note)) for note in fields.get(4, []))
            self.slices.append(
                Slice(track, name, time, arguments, fields.get(47, []), fields.get(48, []))
            )
            track.events.append((time, self.slices[-1]))
            if kind == INSTANT:
                track.events.append((time, None))

    def _annotation(self, fields):
        name = self.interned[ANNOTATION_NAMES][one(fields, 1)]
        if 17 in fields:
            return name, self.interned[ANNOTATION_STRINGS][one(fields, 17)]
        if 5 in fields:
            return name, struct.unpack("<d", one(fields, 5))[0]
        return name, one(fields, 4)

    def _join_flows(self):
        """Yields each flow's two slices, the earlier first. An end without a beginning is lost."""
        active = {}
        for each in sorted(self.slices, key=lambda each: each.start):
            for flow in each.flow_ids:
                if flow in active:
                    yield active[flow], each
                active[flow] = each
            for flow in each.terminating_flow_ids:
                if flow in active:
                    yield active.pop(flow), each

    @staticmethod
    def _pair_slices(track):
        """As Perfetto does: sort stably by time, and let an end close the innermost open slice."""
        stack = []
        for time, begun in sorted(track.events, key=lambda event: event[0]):
            if begun:
                stack.append(begun)
            else:
                stack.pop().end = time
        assert not stack, f"{track.name} has slices without an end"
