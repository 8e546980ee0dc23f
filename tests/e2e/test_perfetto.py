"""The Perfetto trace, against the timeline JSON that the vendor confirms."""

from collections import Counter

import pytest
from helpers import scenarios
from helpers.capture_builder import ACL, ASCEND_910B, MS, THREAD, US, WALL_START_NS
from helpers.capture_edits import only_slice, records, rewrite
from helpers.harness import Export, export, nanoseconds
from helpers.perfetto_reader import EVENT_NAMES, Trace
from helpers.scenarios import CAPTURE_NAME
from helpers.simulated_scenarios import simulate


def export_trace(capture, out):
    ours = export(capture, out, "--format", "json,perfetto")
    return Trace(ours.files()["msprof.pftrace"].read_bytes()), ours.events()


def assert_same_slices(trace, events):
    def labels(kind, key):
        return {(e["pid"], e["tid"]): e["args"][key] for e in events if e["name"] == kind}

    processes, places = labels("process_name", "name"), labels("process_labels", "labels")
    threads = labels("thread_name", "name")
    expected = sorted(
        (
            f"{processes[e['pid'], 0]} ({places[e['pid'], 0]})",
            threads[e["pid"], e["tid"]],
            e["name"],
            nanoseconds(e["ts"]),
            nanoseconds(e["dur"]),
        )
        for e in events
        if e["ph"] == "X"
    )
    found = sorted(
        (s.track.parent.name, s.track.name, s.name, s.start, s.end - s.start) for s in trace.slices
    )
    assert expected
    for ours, theirs in zip(found, expected, strict=True):
        assert ours[:3] == theirs[:3]
        # The JSON follows the vendor's rounding, which may cost a nanosecond.
        assert abs(ours[3] - theirs[3]) <= 1 and abs(ours[4] - theirs[4]) <= 1, (ours, theirs)


@pytest.mark.parametrize("build", [scenarios.mixed_kernels, scenarios.two_devices])
def test_slices_are_those_of_the_json(build, tmp_path, out):
    assert_same_slices(*export_trace(build().write(tmp_path / CAPTURE_NAME), out))


@pytest.mark.parametrize("name", ["910b-mix-aicpu", "910b-matmul"])
def test_slices_of_real_captures_are_those_of_the_json(name, shared, out):
    assert_same_slices(*export_trace(shared.capture(name), out))


def test_slices_that_overlap_touch_or_have_no_length_keep_their_ends(tmp_path, out):
    builder = scenarios.Capture()
    spans = [(0, 50), (30, 80), (40, 45), (50, 60), (80, 80), (80, 90), (80, 85), (90, 95)]
    for begin, end in spans:
        builder.host.call(ACL, f"call_{begin}_{end}", MS + begin * US, MS + end * US)
    trace, _ = export_trace(builder.write(tmp_path / CAPTURE_NAME), out)
    origin = WALL_START_NS + MS
    assert {s.name: (s.start - origin, s.end - origin) for s in trace.slices} == {
        f"AscendCL@call_{begin}_{end}": (begin * US, end * US) for begin, end in spans
    }


def test_a_flow_leads_from_each_launch_to_its_kernel(tmp_path, out):
    trace, _ = export_trace(scenarios.wrap_and_reuse().write(tmp_path / CAPTURE_NAME), out)
    assert len({kernel for _, kernel in trace.flows}) == len(trace.flows) == 24
    for launch, kernel in trace.flows:
        assert launch.arguments["item_id"] == kernel.name
        assert launch.track.name == f"Thread {THREAD + kernel.arguments['Physic Stream Id']}"


def test_tasks_that_seem_to_start_before_their_launch_keep_their_flows(shared, out):
    ours = export(shared.capture("910b-qwen"), out, "--format", "perfetto")
    trace = Trace(ours.files()["msprof.pftrace"].read_bytes())
    vendors = Export(shared.expected("910b-qwen"))
    # The vendor's database ties each task to its call.
    expected = vendors.query(
        "SELECT DISTINCT streamId, taskId, call.startNs "
        "FROM TASK JOIN CANN_API call USING (connectionId)"
    )
    found = []
    for ends in trace.flows:
        call, task = sorted(ends, key=lambda end: "Task Id" in end.arguments)
        found.append((task.arguments["Physic Stream Id"], task.arguments["Task Id"], call.start))
    assert len(found) == 4173
    assert sorted(found) == sorted(expected)
    assert sum("Task Id" in earlier.arguments for earlier, _ in trace.flows) > 4000


def test_each_replay_of_a_mark_has_a_flow_from_the_host(tmp_path, out):
    capture = simulate(tmp_path / "job", "--ranks 1 --layers 1 --steps 3")["ranks"][0]["capture"]
    # As in a captured graph, the device passes the first step's mark in each later step.
    track = only_slice(capture, "ts_track")
    steps = records(track, 40)
    marks = [record for record in steps if record[1] == 10 and record[36] == 11]
    for mark in marks:
        mark[16:24] = marks[0][16:24]
    rewrite(track, steps)
    trace, _ = export_trace(capture, out)
    runs = [each for each in trace.slices if each.track.parent.name.startswith("Device Marks")]
    sources = {target: source for source, target in trace.flows}
    assert len({sources[run] for run in runs}) < len(runs)
    assert all(sources[run].name == run.name and "domain" in sources[run].arguments for run in runs)


def test_layers_are_processes_and_tracks_are_threads(tmp_path, out):
    trace, events = export_trace(scenarios.two_devices().write(tmp_path / CAPTURE_NAME), out)
    threads = {(e["args"]["name"], e["tid"]) for e in events if e["name"] == "thread_name"}
    assert {(each.track.name, each.track.tid) for each in trace.slices} <= threads
    assert all(each.track.parent.pid > 0 for each in trace.slices)


def test_counters_hold_each_change(tmp_path, out):
    builder = scenarios.frequency_changes(ASCEND_910B, "lpmInfoConv")
    trace, _ = export_trace(builder.write(tmp_path / CAPTURE_NAME), out)
    series = [
        [(time - WALL_START_NS, value) for time, value in samples]
        for samples in trace.counters.values()
    ]
    assert len(series) == 3
    for changes in (
        {(0, 800), (1090 * US, 1650), (1590 * US, 1000), (2090 * US, 1800)},
        {(MS, 850), (2 * MS, 910)},
        {(1500 * US, 780)},
    ):
        assert any(changes <= set(samples) for samples in series), (changes, series)


def test_each_name_is_stored_once(tmp_path, out):
    builder = scenarios.Capture()
    for _ in range(50):
        builder.kernel("repeated")
    trace, _ = export_trace(builder.write(tmp_path / CAPTURE_NAME), out)
    assert Counter(each.name for each in trace.slices)["repeated"] == 50
    assert set(Counter(trace.interned[EVENT_NAMES].values()).values()) == {1}
