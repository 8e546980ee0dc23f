"""torch_npu's folders: real results, damage, and what the analyser's record cannot cover."""

import json
import random
import shutil
from collections import Counter, defaultdict
from decimal import Decimal

import pytest
from helpers.framework_scenario import FrameworkScenario
from helpers.harness import Export, export, nanoseconds, npuprof, run_tool, snapshot, writable_copy
from helpers.perfetto_reader import Trace
from helpers.torch_builder import DATA_TYPES, SHAPES, STACK, WALL_NS, TorchFolder
from helpers.torch_scenarios import (
    MEMORY,
    OPERATORS,
    QUEUE,
    edit_records,
    item,
    keep_cpu,
    read_records,
)

DATABASE = "ascend_pytorch_profiler_0.db"
FILES = (
    OPERATORS,
    QUEUE,
    MEMORY,
    "torch.python_tracer_func",
    "torch.python_tracer_hash",
    "torch.gc_record",
)


def simulated(parent, flags=""):
    return FrameworkScenario(f"--framework pt --layers 1 {flags}", ()).write(parent)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A simulated folder and its export. Tests only read them."""
    folder = simulated(tmp_path_factory.mktemp("raw"))
    formats = "csv,json,db,perfetto,stacks"
    return folder, export(folder, tmp_path_factory.mktemp("out"), "--format", formats)


@pytest.fixture
def folder(sound, tmp_path):
    return writable_copy(sound[0], tmp_path / sound[0].name)


@pytest.fixture
def handmade(tmp_path):
    return TorchFolder(tmp_path / "handmade_ascend_pt")


def real_export(shared, run):
    return Export(shared.root / "exports" / run / "rank0_ascend_pt/ASCEND_PROFILER_OUTPUT")


def slices(result, category):
    return [e for e in result.events("trace_view.json") if e.get("cat") == category]


def test_qwen_is_as_torch_npu_exports_it(shared, out):
    export(shared.capture("910b-qwen").parent, out)
    expected = shared.root / "captures/910b-qwen/expected-torch"
    assert "6 of 6 files match" in run_tool("compare", expected, out)


def test_operators_of_a_real_run_nest_and_pair_as_in_its_results(shared, tmp_path, out):
    """Its raw data is not public, but its timeline has all that the operators' records had."""
    real = real_export(shared, "train-2rank-text")
    operators = slices(real, "cpu_op")
    origin = min(nanoseconds(op["ts"]) for op in operators)
    rebuilt = TorchFolder(tmp_path / "rebuilt_ascend_pt", origin)
    for op in operators:
        start, given = nanoseconds(op["ts"]) - origin, op["args"]
        names = {SHAPES: "Input Dims", DATA_TYPES: "Input type", STACK: "Call stack"}
        fields = {k: given[name].replace("\r\n", "") for k, name in names.items() if name in given}
        ids = op["tid"], given["Sequence number"], given["Fwd thread id"]
        rebuilt.operator(op["name"], start, start + nanoseconds(op["dur"]), *ids, fields)
    ours = export(rebuilt.path, out)

    def host_side(result):
        texts, times = ("Name", "Input Shapes", "Call Stack"), ("Self", "Total")
        return [
            [row[text].replace("\r", "") for text in texts]
            + [Decimal(row[f"Host {time} Duration(us)"]) for time in times]
            for row in result.rows("operator_details")
        ]

    def arrows(result):
        return sorted((e["id"], e["ph"], e["tid"], e["ts"]) for e in slices(result, "fwdbwd"))

    assert len(host_side(real)) > 800 and arrows(real)
    assert host_side(ours) == host_side(real)
    assert arrows(ours) == arrows(real)


@pytest.mark.parametrize("table", ["operator_details", "operator_memory", "memory_record"])
def test_summaries_have_the_real_columns(shared, sound, table):
    real = real_export(shared, "train-2rank-text")
    assert list(sound[1].rows(table)[0]) == list(real.rows(table)[0])


def test_export_in_place_adds_only_its_folder_and_replaces_earlier_files(folder, sound):
    before = snapshot(folder)
    npuprof("export", folder, "-j", "1")
    results = Export(folder / "ASCEND_PROFILER_OUTPUT")
    results.assert_well_formed()
    assert results.contents().items() < sound[1].contents().items()
    assert "analyse.done" in results.files()
    assert {k: v for k, v in snapshot(folder).items() if not k.startswith("ASCEND")} == before
    (folder / "FRAMEWORK" / MEMORY).unlink()
    assert "operator_memory.csv" in npuprof("export", folder, "--force").stderr
    assert "operator_memory.csv" not in results.files()


def test_only_and_format_choose_files(sound, tmp_path):
    def written(name, *flags):
        return set(export(sound[0], tmp_path / name, *flags).files())

    assert written("a", "--only", "kernel_details") == {"kernel_details.csv"}
    assert written("b", "--only", "trace_view,communication_matrix") == {
        "trace_view.json",
        "communication_matrix.json",
    }
    assert written("c", "--format", "db") == {DATABASE, "analysis.db", "analyse.done"}


def test_operators_have_the_device_time_that_was_simulated(tmp_path, out):
    npuprof("simulate", tmp_path / "job", "--framework", "pt", "--layers", "1", "--ranks", "1")
    truth = json.loads((tmp_path / "job/truth.json").read_text())["ranks"][0]["kernels"]
    totals = Counter()
    for row in export(tmp_path / "job", out).rows("operator_details"):
        totals[row["Name"]] += nanoseconds(row["Device Total Duration(us)"])
    assert totals["aten::mm"] == totals["aclnnMm"] == truth["MatMulV2"]["ns"]
    assert totals["aten::rms_norm"] == truth["RmsNorm"]["ns"]


@pytest.mark.parametrize(("processor", "side"), [("cpu", "Host"), ("npu", "Device")])
def test_folded_stacks_add_up_the_operators_own_times(sound, processor, side):
    expected = Counter()
    for row in sound[1].rows("operator_details"):
        own = Decimal(row[f"{side} Self Duration(us)"])
        if row["Call Stack"] and own > 0:
            expected[";".join(reversed(row["Call Stack"].split(";\r\n")))] += int(own)
    lines = sound[1].files()[f"stacks_{processor}.log"].read_text().splitlines()
    assert len(lines) > 10
    assert sorted(lines) == sorted(f"{stack} {total}" for stack, total in expected.items())


def test_perfetto_has_the_same_operators_and_leads_from_each_to_its_kernel(sound):
    trace = Trace(sound[1].files()["trace_view.pftrace"].read_bytes())
    found = {(s.name, s.start, s.end - s.start) for s in trace.slices}
    for category in ("cpu_op", "python_function", "enqueue", "dequeue", "GC"):
        events = slices(sound[1], category)
        assert events
        assert {(e["name"], nanoseconds(e["ts"]), nanoseconds(e["dur"])) for e in events} <= found
    arrows = {(source.start, target.start) for source, target in trace.flows}
    launches = [e for e in slices(sound[1], "async_npu") if e["ph"] == "s"]
    assert launches and {(nanoseconds(e["ts"]), e["id"]) for e in launches} <= arrows


def test_steps_keeps_those_steps_on_host_and_device(sound, out):
    ours = export(sound[0], out, "--steps", "2-3")

    def kernels(result):
        rows = result.rows("kernel_details")
        return [(row["Step Id"], row["Name"], row["Start Time(us)"]) for row in rows]

    assert kernels(ours) == [kernel for kernel in kernels(sound[1]) if kernel[0] != "1"]
    assert ours.query("SELECT id FROM STEP_TIME", DATABASE) == [(2,), (3,)]
    operators = ours.rows("operator_details")
    assert operators == sound[1].rows("operator_details")[-len(operators) :]


@pytest.mark.parametrize(("steps", "cause"), [("7", "steps are 1 to 3"), ("1,3", "consecutive")])
def test_steps_that_cannot_be_chosen_are_refused(sound, out, steps, cause):
    assert cause in export(sound[0], out, "--steps", steps, status=1).stderr


def test_without_the_queue_the_very_last_launch_has_its_operator(tmp_path, out):
    """torch_npu's database loses it, unless another operator follows."""
    folder = simulated(tmp_path, "--task-queue off")
    edit_records(folder, OPERATORS, lambda ops: [op for op in ops if b"aten::item" not in op])
    last = export(folder, out).query(
        "SELECT value FROM PYTORCH_API JOIN STRING_IDS s ON s.id = name "
        "JOIN CONNECTION_IDS c ON c.id = PYTORCH_API.connectionId "
        "WHERE c.connectionId = (SELECT max(connectionId) FROM CANN_API WHERE type = 10000)",
        DATABASE,
    )
    assert last == [("aclnnApplyAdamW",)]


@pytest.mark.parametrize("flags", ["--execution graph", "--collectives fused"])
def test_of_the_tasks_of_one_launch_an_operator_has_the_earliest(tmp_path, out, flags):
    """torch_npu takes whichever msprof happens to list first."""
    ours = export(simulated(tmp_path, flags), out)
    events = ours.events("trace_view.json")
    durations = {(e["pid"], e["tid"], e["ts"]): e["dur"] for e in events if e["ph"] == "X"}
    by_launch = defaultdict(list)
    for end in slices(ours, "HostToDevice"):
        if end["ph"] == "f":
            by_launch[end["id"]].append((end["ts"], end["pid"], end["tid"]))
    linked = {(e["ts"], e["pid"], e["tid"]) for e in slices(ours, "async_npu") if e["ph"] == "f"}
    assert any(len(tasks) > 1 and min(tasks) in linked for tasks in by_launch.values())
    assert linked <= {min(tasks) for tasks in by_launch.values()}
    own_times = map(Decimal, ours.column("operator_details", "Device Self Duration(us)"))
    assert sum(own_times) == sum(durations[pid, tid, ts] for ts, pid, tid in linked)


def test_a_program_may_wrap_its_steps_in_a_range(folder, sound, out):
    def wrap(operators):
        start, end = operators[0][:8], operators[-1][8:16]
        earlier = (int.from_bytes(start, "little") - 1000).to_bytes(8, "little")
        return [*operators, earlier + end + operators[-1][16:58] + item(2, b"epoch")]

    edit_records(folder, OPERATORS, wrap)
    assert export(folder, out).rows("step_trace_time") == sound[1].rows("step_trace_time")


def test_memory_records_of_releases_before_7_1_are_read(handmade, out):
    handmade.operator("aten::empty", 100, 900)
    for event, time in ((0, 200), (2, 2200), (1, 3200)):
        handmade.memory_event(event, time, 4096, 2048, has_component=False)
    handmade.memory_event(0, 300, 8192, 512, device_type=0)
    (row,) = export(handmade.path, out).rows("operator_memory")
    assert (row["Name"], row["Size(KB)"], row["Device Type"]) == ("aten::empty", "2.0", "NPU:3")
    assert (row["Duration(us)"], row["Active Duration(us)"]) == ("3.000\t", "2.000\t")
    assert nanoseconds(row["Allocation Time(us)"]) == WALL_NS + 200


@pytest.mark.parametrize(
    "name",
    [
        "矩阵".encode() + b"\xff" + "乘法".encode(),
        "矩阵乘法".encode()[:-1],
        "矩阵".encode()[:-1] + "乘法 2".encode(),
    ],
)
def test_a_bad_byte_costs_a_name_only_one_character(name, handmade, out):
    handmade.operator(name, 0, 5)
    ours = export(handmade.path, out)
    expected = name.decode(errors="replace")
    assert expected.count("\ufffd") == 1
    assert [e["name"] for e in slices(ours, "cpu_op")] == [expected]
    assert ours.column("operator_details", "Name") == [expected]


def test_the_programs_text_stays_text(handmade, out):
    names = ["=cmd()", 'a "b",\\c\n\t\x01 and eight more', "模型"]
    for number, name in enumerate([*names, b"\xff\xfe"]):
        handmade.operator(name, 10 * number, 10 * number + 5)
    ours = export(handmade.path, out)
    ours.assert_well_formed()
    assert [e["name"] for e in slices(ours, "cpu_op")] == [*names, "\ufffd\ufffd"]
    assert ours.column("operator_details", "Name")[:3] == ["'=cmd()", *names[1:]]


def test_nesting_and_length_are_bounded(handmade, out):
    for depth in range(3000):
        handmade.operator("deep", depth, 10_000 - depth)
    handmade.operator("huge", 20_000, 20_001, fields={STACK: "x" * (4 << 20)})
    handmade.operator("after", 30_000, 30_001)
    ours = export(handmade.path, out, status=3)
    rows = ours.rows("operator_details")
    assert [row["Name"] for row in rows] == ["deep"] * 3000 + ["after"]
    is_leaf = [row["Host Self Duration(us)"] == row["Host Total Duration(us)"] for row in rows]
    assert is_leaf.index(True) == 255


@pytest.mark.parametrize("file", FILES)
def test_a_cut_file_costs_only_its_last_record(folder, sound, out, file):
    path = folder / "FRAMEWORK" / file
    path.write_bytes(path.read_bytes()[:-5])
    ours = export(folder, out, status=3)
    assert f"FRAMEWORK/{file}: is damaged or cut short" in ours.stderr
    ours.assert_well_formed()
    count = "SELECT count(*) FROM PYTORCH_API"
    assert sound[1].query(count, DATABASE)[0][0] - ours.query(count, DATABASE)[0][0] in (0, 1)
    assert ours.column("kernel_details", "Name") == sound[1].column("kernel_details", "Name")


def test_reading_goes_on_after_a_wrong_length(folder, sound, out):
    records, _ = read_records(folder, OPERATORS)
    items = [item(1, record) for record in records]
    items[20] = b"\x01\x00\xff\xff\x00\x00" + items[20][6:]
    (folder / "FRAMEWORK" / OPERATORS).write_bytes(b"".join(items))
    ours = export(folder, out, status=3)
    assert f"{len(items[20])} of its" in ours.stderr
    assert len(ours.rows("operator_details")) == len(sound[1].rows("operator_details")) - 1


@pytest.mark.parametrize("seed", range(3))
def test_scrambled_files_give_sound_results(folder, out, seed):
    chance = random.Random(seed)
    for file in FILES:
        data = bytearray((folder / "FRAMEWORK" / file).read_bytes())
        for _ in range(len(data) // 150):
            data[chance.randrange(len(data))] = chance.randrange(256)
        (folder / "FRAMEWORK" / file).write_bytes(data)
    export(folder, out, "--format", "csv,json,db,perfetto,stacks", status=3).assert_well_formed()


@pytest.mark.parametrize("text", [None, "{", "[]"])
def test_without_profiler_info_the_capture_gives_the_clocks(folder, sound, out, text):
    info = folder / "profiler_info_0.json"
    info.unlink() if text is None else info.write_text(text)
    ours = export(folder, out, status=3)
    assert "profiler_info" in ours.stderr
    for name in ("kernel_details.csv", "operator_details.csv", "trace_view.json"):
        assert ours.contents()[name] == sound[1].contents()[name]


def test_lost_device_data_is_told_and_the_host_is_exported(folder, sound, out):
    shutil.rmtree(next(folder.glob("PROF_*")))
    ours = export(folder, out, status=3)
    assert "is missing, though the NPU was profiled" in ours.stderr
    assert slices(ours, "cpu_op") == slices(sound[1], "cpu_op")
    assert "kernel_details.csv" not in ours.files()


def test_lost_framework_data_is_told_and_the_device_is_exported(folder, sound, out):
    shutil.rmtree(folder / "FRAMEWORK")
    ours = export(folder, out, status=3)
    assert "is missing, though the CPU was profiled" in ours.stderr
    assert ours.column("kernel_details", "Name") == sound[1].column("kernel_details", "Name")
    assert "operator_details.csv" not in ours.files()


def test_without_a_capture_the_host_is_unknown(folder, out):
    keep_cpu(folder)
    ours = export(folder, out)
    assert "only the CPU is profiled" in ours.stderr
    assert ours.query("SELECT * FROM HOST_INFO", DATABASE) == [("N/A", "N/A")]


def test_a_folder_with_nothing_sound_is_refused(handmade, out):
    handmade.append(OPERATORS, b"\x01\x00\x03\x00\x00\x00old")
    assert "nor any sound record" in export(handmade.path, out, status=1).stderr
    assert not out.exists()


DEVICE_TIMES = [
    f"Device {part} Duration{cores}(us)"
    for part in ("Self", "Total")
    for cores in ("", " With AICore")
]


def remove_launches(folder):
    for path in folder.glob("PROF_*/host/data/*"):
        path.unlink()


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda folder: (folder / "FRAMEWORK" / QUEUE).unlink(), "torch.op_mark: has no records"),
        (lambda folder: shutil.rmtree(next(folder.glob("PROF_*"))), "PROF_*: is missing"),
        (remove_launches, "has no launch of any"),
    ],
)
def test_device_times_without_a_link_are_not_zero(damage, named, folder, sound, out):
    damage(folder)
    assert named in npuprof("export", folder, "-o", out, status=3).stderr
    ours = Export(out / "ASCEND_PROFILER_OUTPUT")
    rows = ours.rows("operator_details")
    assert {row[name] for row in rows for name in DEVICE_TIMES} == {"N/A"}
    host = "Host Total Duration(us)"
    assert [row[host] for row in rows] == sound[1].column("operator_details", host)
    assert not slices(ours, "async_npu")


def test_kernels_keep_their_steps_without_the_queues_marks(folder, sound, out):
    (folder / "FRAMEWORK" / QUEUE).unlink()
    steps = export(folder, out, status=3).column("kernel_details", "Step Id")
    assert steps == sound[1].column("kernel_details", "Step Id")
