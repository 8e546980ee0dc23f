"""MindSpore folders: what the vendor's analyser cannot confirm, and damage.

The scenarios that it does confirm are in mindspore_scenarios.py.
"""

import json
import random
import shutil
from collections import Counter
from decimal import Decimal
from functools import cache

import pytest
from helpers import mindspore_edits as edits
from helpers.harness import export, nanoseconds, npuprof, read_json, snapshot
from helpers.mindspore_edits import (
    FULL_NAME,
    MEMORY,
    NAME,
    RANGES,
    RELEASE,
    SHAPES,
    memory_event,
    tlv,
)

JOBS = {
    "eager": (),
    "kernel_by_kernel": ("--execution", "dynamic-graph"),
    "graph": ("--execution", "graph"),
    "pipeline": ("--pipeline-parallel", 2),
}
DAMAGED = 3


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    @cache
    def simulate(job):
        root = tmp_path_factory.mktemp(job)
        npuprof("simulate", root, "--framework", "ms", "--layers", 1, "--steps", 3, *JOBS[job])
        return min(root.glob("*_ascend_ms"))

    return simulate


@pytest.fixture
def copy_of(simulated, tmp_path):
    return lambda job: shutil.copytree(simulated(job), tmp_path / simulated(job).name)


@pytest.fixture(scope="module")
def sound(simulated, tmp_path_factory):
    return cache(lambda job: export(simulated(job), tmp_path_factory.mktemp("sound")))


def trace(result):
    return read_json(result.files()["trace_view.json"])


def layer(events, name):
    names = (e for e in events if e["name"] == "process_name")
    pids = {e["pid"] for e in names if e["args"]["name"] == name}
    return [e for e in events if e["pid"] in pids and e["ph"] == "X"]


def arrows(result, name):
    return sum(e["name"] == name and e["ph"] == "s" for e in trace(result))


def test_export_in_place_leaves_the_raw_data_and_nothing_but_its_folder(copy_of):
    folder = copy_of("graph")
    raw = snapshot(folder)
    npuprof("export", folder)
    after = snapshot(folder)
    assert {name: after[name] for name in raw} == raw
    assert {name.split("/")[0] for name in after.keys() - raw} == {"ASCEND_PROFILER_OUTPUT"}


def test_output_does_not_depend_on_the_threads(simulated, sound, out):
    job = "kernel_by_kernel"
    assert export(simulated(job), out, "-j", 1).contents() == sound(job).contents()


def test_pretty_indents_each_json_file_and_changes_no_value(simulated, sound, out):
    pretty = export(simulated("graph"), out, "--pretty").files()
    names = [name for name in pretty if name.endswith(".json")]
    assert len(names) == 4
    for name in names:
        assert read_json(pretty[name]) == read_json(sound("graph").files()[name])
        assert pretty[name].read_text().splitlines()[1].startswith("    ")


def test_only_writes_the_keys_named(simulated, out):
    result = export(simulated("graph"), out, "--only", "dataset,aicpu,minddata_pipeline")
    assert set(result.files()) >= {"dataset.csv", "minddata_pipeline_summary_0.json"}
    assert "data_preprocess.csv" in result.files()
    assert not {"kernel_details.csv", "trace_view.json"} & set(result.files())


def test_perfetto_has_the_frameworks_layers(simulated, out):
    result = export(simulated("kernel_by_kernel"), out, "--format", "perfetto")
    data = result.files()["trace_view.pftrace"].read_bytes()
    for text in (b"MindSpore", b"CPU OP", b"Scope Layer", b"mindspore_to_npu", b"ProfilerStep#3"):
        assert text in data


def test_stage_and_bubble_come_from_the_collectives(sound):
    """The vendor looks for them under a layer name that msprof no longer uses."""
    result = sound("pipeline")
    events = trace(result)
    steps = [e for e in layer(events, "MindSpore") if "ProfilerStep#" in e["name"]]
    rows = result.rows("step_trace_time")
    assert [row["Step"] for row in rows] == ["1", "2", "3"]
    for step, row in zip(steps, rows, strict=True):
        start = Decimal(step["ts"])
        inside = sorted(
            (Decimal(e["ts"]), e["name"], e["dur"])
            for e in layer(events, "Communication")
            if start <= Decimal(e["ts"]) <= start + Decimal(step["dur"])
        )
        bubble = sum(dur for _, name, dur in inside if name.startswith(("hcom_se", "hcom_rec")))
        assert Decimal(row["Bubble"]) == bubble > 0
        assert Decimal(row["Stage"]) == inside[-1][0] + inside[-1][2] - inside[0][0] - bubble
        exposed = Decimal(row["Communication(Not Overlapped)"])
        assert Decimal(row["Communication(Not Overlapped and Exclude Receive)"]) == exposed - bubble


def test_a_graph_needs_no_launches(sound):
    assert "launch" not in sound("graph").stderr.lower()
    assert arrows(sound("graph"), "mindspore_to_npu") == 0


def test_missing_launches_are_noted_below_graph_level(copy_of, out):
    folder = copy_of("graph")
    edits.edit_info(folder, lambda info: info.update(jit_level="O0"))
    assert "has no KernelLaunch or LaunchTask range" in export(folder, out).stderr


def test_launches_on_another_thread_are_a_warning(copy_of, sound, out):
    folder = copy_of("eager")
    edits.edit_ranges(
        folder, lambda fixed, _: fixed._replace(thread=7) if fixed.step == 1 else fixed
    )
    result = export(folder, out)
    assert "has launches on threads 7, 40000, but the runtime has them on 40000" in result.stderr
    assert 3 * arrows(result, "mindspore_to_npu") == 2 * arrows(sound("eager"), "mindspore_to_npu")


def test_missing_shapes_warn_and_empty_ones_give_no_file(copy_of, out):
    folder = copy_of("eager")
    assert "operator_details.csv" in export(folder, out).files()
    (folder / SHAPES).write_bytes(b"")
    out /= "without"
    result = export(folder, out)
    assert "operator_details.csv" not in result.files() and result.stderr == ""
    (folder / SHAPES).unlink()
    assert f"{SHAPES}: is absent, though record_shapes is on" in export(folder, out).stderr


def test_version_26_numbers_its_events_differently(copy_of, sound, out):
    folder = copy_of("eager")
    edits.as_version_26(folder)
    assert trace(export(folder, out)) == trace(sound("eager"))


def test_a_release_without_an_allocation_pairs_with_nothing(copy_of, out):
    folder = copy_of("eager")
    sizes = [RELEASE, 1024, RELEASE, RELEASE, 2048, RELEASE, 512]
    events = (memory_event(1000 * at, 64, size, b"op") for at, size in enumerate(sizes, start=1))
    (folder / MEMORY).write_bytes(b"".join(events))
    rows = export(folder, out).rows("operator_memory")
    assert [(row["Size(KB)"], row["Duration(us)"]) for row in rows] == [
        ("1.0", "1.000"),
        ("2.0", "1.000"),
        ("0.5", "N/A"),
    ]


@pytest.mark.parametrize("counts_graph_runs", [True, False])
def test_steps_keep_their_own_stacks_and_kernels(copy_of, sound, out, counts_graph_runs):
    folder = copy_of("eager")
    if not counts_graph_runs:
        edits.edit_ranges(folder, lambda fixed, _: fixed._replace(step=0))
    result = export(folder, out, "--steps", "2-3")
    whole = sound("eager")
    assert result.column("kernel_details", "Start Time(us)") == [
        row["Start Time(us)"] for row in whole.rows("kernel_details") if row["Step ID"] != "1"
    ]
    assert all("LaunchTask" in name for name in result.column("kernel_details", "Name"))
    assert result.column("step_trace_time", "Step") == ["2", "3"]
    names = Counter(e["name"] for e in layer(trace(result), "MindSpore"))
    assert names["train.py(41): train_step"] == 2


def test_steps_of_a_graph(simulated, sound, out):
    kernels = export(simulated("graph"), out, "--steps", "2").rows("kernel_details")
    assert 3 * len(kernels) == len(sound("graph").rows("kernel_details"))


@pytest.mark.parametrize(("steps", "cause"), [("1,3", "must be consecutive"), ("9", "1 to 3")])
def test_impossible_steps_are_refused(simulated, out, steps, cause):
    assert cause in export(simulated("eager"), out, "--steps", steps, status=1).stderr


def test_advice_on_a_strained_pipeline(copy_of, out):
    folder = copy_of("graph")
    edits.with_strained_pipeline(folder)
    summary = read_json(export(folder, out).files()["minddata_pipeline_summary_0.json"])
    subjects = {key: [str(text).split(":")[0] for text in summary[key]] for key in summary}
    assert subjects["cpu_analysis_details"] == ["Map(id=3)", "MindRecord(id=4)"]
    assert subjects["queue_analysis_details"] == ["DeviceQueue(id=0)", "MindRecord(id=4)"]
    assert summary["bottleneck_warning"] == subjects["bottleneck_suggestion"] == ["Map(id=3)"]
    assert "7.75%" in summary["bottleneck_suggestion"][0]


@pytest.mark.parametrize("children", [[0], [2], [99], [-1], "4", []])
def test_a_pipeline_that_is_no_tree_costs_only_its_files(copy_of, sound, out, children):
    folder = copy_of("graph")
    path = folder / "FRAMEWORK/pipeline_profiling_0.json"
    edits.edit_json(path, lambda pipeline: pipeline["op_info"][3].update(children=children))
    result = export(folder, out, status=DAMAGED)
    assert path.name in result.stderr
    expected = {k: v for k, v in sound("graph").contents().items() if "minddata" not in k}
    assert result.contents() == expected


def test_framework_data_without_its_capture(copy_of, sound, out):
    folder = copy_of("eager")
    shutil.rmtree(next(folder.glob("PROF_*")))
    result = export(folder, out, status=DAMAGED)
    assert "PROF_*: is missing, though the NPU was profiled" in result.stderr
    for name in ("operator_details.csv", "operator_memory.csv", "dataset.csv"):
        assert result.contents()[name] == sound("eager").contents()[name]
    durations = [e["dur"] for e in layer(trace(result), "MindSpore")]
    assert durations == [e["dur"] for e in layer(trace(sound("eager")), "MindSpore")]


def test_a_capture_without_its_framework_data(copy_of, sound, out):
    folder = copy_of("eager")
    shutil.rmtree(folder / "FRAMEWORK")
    result = export(folder, out, status=DAMAGED)
    assert f"{RANGES}: is missing" in result.stderr
    starts = sound("eager").column("kernel_details", "Start Time(us)")
    assert result.column("kernel_details", "Start Time(us)") == starts


def test_a_folder_with_neither_is_refused(copy_of, out):
    folder = copy_of("eager")
    shutil.rmtree(next(folder.glob("PROF_*")))
    for path in folder.glob("FRAMEWORK/*"):
        path.write_bytes(b"junk")
    assert "has neither a capture nor framework data" in export(folder, out, status=1).stderr


@pytest.mark.parametrize("text", [None, "{", "[]"])
def test_a_lost_profiler_info_costs_no_row(copy_of, sound, out, text):
    info = copy_of("eager") / "profiler_info_0.json"
    info.unlink() if text is None else info.write_text(text)
    result = export(info.parent, out, status=DAMAGED)
    assert "profiler_info" in result.stderr
    assert result.contents() == sound("eager").contents()


def test_edited_text_files_may_have_a_mark_and_crlf(copy_of, sound, out):
    folder = copy_of("graph")
    for path in (*folder.glob("FRAMEWORK/*.txt"), *folder.glob("FRAMEWORK/*.json")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert export(folder, out).contents() == sound("graph").contents()


@pytest.mark.parametrize("length", [b"\xff\xff\xff\xff", b"\0\0\0\0", b"\0\0\1\0", b"\x09\0\0\0"])
def test_a_wrong_length_costs_one_record(copy_of, sound, out, length):
    path = copy_of("eager") / SHAPES
    records = [tlv(*record) for record in edits.split_tlv(path.read_bytes())]
    records[5] = records[5][:2] + length + records[5][6:]
    path.write_bytes(b"".join(records))
    result = export(path.parents[1], out, status=DAMAGED)
    assert f"{SHAPES}: has {len(records[5])} bytes outside any whole record" in result.stderr
    rows = sound("eager").rows("operator_details")
    assert result.rows("operator_details") == rows[:5] + rows[6:]


def test_a_cut_file_keeps_its_whole_records(copy_of, sound, out):
    path = copy_of("eager") / RANGES
    path.write_bytes(path.read_bytes()[:-13])
    result = export(path.parents[1], out, status=DAMAGED)
    assert len(trace(result)) == len(trace(sound("eager"))) - 1
    report = json.loads(npuprof("check", path.parents[1], "--json", status=DAMAGED).stdout)
    assert RANGES in json.dumps(report)


def test_records_and_lines_that_span_the_read_buffer(copy_of, out):
    folder = copy_of("eager")
    names = [f"op{number}" + "x" * (number % 3 * 200_000) for number in range(9)]
    (folder / SHAPES).write_bytes(b"".join(tlv(3, tlv(0, name.encode())) for name in names))
    runs = " ".join(f"{1000 * number},0.0005,9" for number in range(1, 40_001))
    (folder / "FRAMEWORK/cpu_op_execute_timestamp_0.txt").write_text(f"Add-op1;HostCpuOps;{runs}")
    result = export(folder, out)
    lines = result.files()["operator_details.csv"].read_text().splitlines()
    assert lines[1:] == [f"{name}," for name in names]
    starts = [nanoseconds(e["ts"]) for e in layer(trace(result), "CPU OP")]
    assert starts == list(range(1000, 40_000_001, 1000))


def test_any_name_stays_text_and_scopes_have_a_greatest_depth(copy_of, out):
    folder = copy_of("kernel_by_kernel")

    def rename(fixed, fields):
        if fields[NAME] == b"NonZero":
            fields[FULL_NAME] = b'Default/",\n\\\xff/' + b"a/" * 1000
        return fixed

    edits.edit_ranges(folder, rename)
    result = export(folder, out)
    assert max(e["tid"] for e in layer(trace(result), "Scope Layer")) == 127
    assert any('Default/",\n\\\ufffd/a' in name for name in result.column("kernel_details", "Name"))


@pytest.mark.parametrize("seed", range(4))
def test_random_damage_gives_valid_files(copy_of, sound, out, seed):
    job = "kernel_by_kernel"
    folder = copy_of(job)
    generator = random.Random(seed)
    for path in sorted(folder.glob("FRAMEWORK/*")):
        data = bytearray(path.read_bytes())
        for _ in range(40):
            data[generator.randrange(len(data))] = generator.randrange(256)
        path.write_bytes(data)
    result = export(folder, out, status=DAMAGED)
    assert len(layer(trace(result), "MindSpore")) > len(layer(trace(sound(job)), "MindSpore")) - 41
    assert len(result.rows("kernel_details")) == len(sound(job).rows("kernel_details"))
