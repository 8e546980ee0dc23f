"""The simulator writes each source and each kind of record that npuprof decodes."""

import json
import re
import struct
from fnmatch import fnmatchcase

import pytest
from helpers.chip_scenarios import SOURCES
from helpers.harness import PROJECT, export, npuprof
from helpers.simulated_scenarios import simulate

CHIPS = set(SOURCES)
WITH_SUBTASKS = {"910b", "a3"}
WITH_REPLAY = WITH_SUBTASKS | {"310p", "950"}
WITH_DRIVEN = WITH_SUBTASKS | {"310p", "950"}
WITH_STARS = WITH_SUBTASKS | {"310b", "950"}
BEFORE_950 = CHIPS - {"950"}

# Between them, these jobs record everything.
JOBS = {
    "--execution graph": CHIPS,
    "--execution dynamic-graph": CHIPS,
    "--execution dynamic-graph --records old": BEFORE_950,
    "--execution replay": WITH_REPLAY,
    "--execution replay --records old": WITH_REPLAY - {"950"},
    "--collectives aicpu": WITH_DRIVEN,
    "--collectives fused": WITH_DRIVEN,
}
# A source that is not named here has to be simulated on every chip. src/simulate/job.h says how the
# chips of each were chosen.
ONLY_ON = {
    "additional.context_id_info compact.expand_stream_spec": WITH_SUBTASKS,
    "additional.mc2_comm_info": WITH_DRIVEN,
    "lpmInfoConv.data qos.data": WITH_SUBTASKS,
    "compact.capture_stream_info variable.capture_op_info": WITH_REPLAY,
    "additional.capture_op_info": WITH_REPLAY - {"950"},
    "stars_soc.data stars_soc_profile.data ffts_profile.data": WITH_STARS,
    "instr.group_*": WITH_STARS - {"950"},
    "aicore.data": CHIPS - WITH_STARS,
    "hwts.data": {"310p", "910a"},
    "hwts.aiv_data aiVectorCore.data": {"310p"},
    "compact.memcpy_info tscpu.data netdev_stats.data": BEFORE_950,
    "DATA_PREPROCESS.AICPU DATA_PREPROCESS.DP": BEFORE_950,
    "additional.ccu_group_info additional.ccu_wait_signal_info additional.dpu_hccl_info": {"950"},
    "ccu0.instr ccu1.instr ccu0.stat ccu1.stat compact.dpu_track": {"950"},
    "instr.biu_perf_group* ub.data": {"950"},
    "DATA_PREPROCESS.AICPU_MODEL l2_cache.data": BEFORE_950 - {"310"},
    "lpmFreqConv.data": WITH_STARS,
    "npu_module_mem.data": CHIPS - {"310"},
    "socpmu.data": WITH_SUBTASKS | {"950"},
    "hbm.data hccs.data pcie.data": CHIPS - {"310", "310b"},
    "ddr.data": {"310", "310b", "310p", "910a"},
    "nic.data": BEFORE_950 - {"310p"},
    "roce.data": WITH_SUBTASKS | {"910a"},
    "dvpp.data": CHIPS - {"310p"},
}
# Likewise for the records of the two sources that mix many kinds. Task ids wrap only in long jobs,
# which test_simulated.py has.
KINDS_ONLY_ON = {
    "FirmwareTaskRecord": {"310"},
    "ModelMarkInfo BlockCount": CHIPS - {"310"},
    "CopyState": BEFORE_950 - {"310b"},
    "TaskState": {"310p", "910a"},
    "ServerTurnInfo CoreTurnInfo DrivenCollectiveInfo BoundaryTaskInfo": WITH_DRIVEN,
    "DrivenTransferPair": WITH_DRIVEN,
    "Flip DrivenFlipInfo": set(),
}


def code(pattern):
    return "".join(path.read_text() for path in sorted(PROJECT.glob(f"src/{pattern}")))


def decoded_stems():
    """The first member of each entry in the catalogue, which is a text or a constant."""
    constants = dict(re.findall(r'(k\w+Stem) = "(.+)";', code("**/*.h")))
    entries = re.findall(r'(?m)^    \{(?:(k\w+)|"([^"]+)"),', code("read/decode/sources.cpp"))
    return {text or constants[name] for name, text in entries}


def decoded_kinds():
    """The name of each kind, by its source and its number."""
    (tags,) = re.findall(r"enum Tag : uint8_t \{(.*?)\}", code("layout/device_records.h"), re.S)
    track = re.findall(r"k(\w+) = (\d+)", tags)
    track += re.findall(r"(FirmwareTaskRecord) \{\s+.* kTag = (\d+)", code("layout/hwts_records.h"))
    layouts = code("layout/ai_cpu_records.h") + code("layout/driven_collective_records.h")
    cpu = re.findall(r"struct (\w+) \{\s+.* kType = (\d+)", layouts)
    cpu += re.findall(r"using (\w+) = TurnInfo<(\d+)", layouts)
    sources = {"ts_track": track, "aicpu": cpu}
    return {(stem, int(number)): name for stem in sources for name, number in sources[stem]}


def written_kinds(capture):
    for path in capture.glob("device_*/data/aicpu.data.*.slice_?"):
        yield from (
            ("aicpu", kind) for (kind,) in struct.iter_unpack("<4xI248x", path.read_bytes())
        )
    for path in capture.glob("device_*/data/ts_track.data.*.slice_?"):
        data, at = path.read_bytes(), 0
        while at < len(data):
            tag, size = struct.unpack_from("<xBH", data, at)
            at += size
            yield "ts_track", tag


def expected_on(chip, names, only_on):
    chips_of = {name: chips for group, chips in only_on.items() for name in group.split()}
    assert chips_of.keys() <= set(names)
    return {name for name in names if chip in chips_of.get(name, CHIPS)}


def first_rank(folder, flags):
    return simulate(folder, f"{flags} --layers 1 --steps 2")["ranks"][0]


@pytest.mark.parametrize("chip", SOURCES)
def test_all_that_is_decoded_is_simulated(chip, tmp_path):
    stems, kinds = decoded_stems(), decoded_kinds()
    files, records = set(), set()
    for number, job in enumerate(job for job, chips in JOBS.items() if chip in chips):
        flags = f"--chip {chip} --all-sources --ranks 4 --tensor-parallel 4 {job}"
        capture = first_rank(tmp_path / str(number), flags)["capture"]
        report = json.loads(npuprof("check", capture, "--json").stdout)
        (report,) = report["captures"]
        assert report["damage"] == report["notes"] == [], job
        files |= {source["name"] for source in report["sources"] if source["records"] > 0}
        records |= {kinds[kind] for kind in written_kinds(capture)}
    # So an entry that `decoded_stems` overlooks fails too.
    assert [file for file in files if not any(fnmatchcase(file, stem) for stem in stems)] == []
    written = {stem for stem in stems if any(fnmatchcase(file, stem) for file in files)}
    assert written == expected_on(chip, stems, ONLY_ON)
    assert records == expected_on(chip, kinds.values(), KINDS_ONLY_ON)


@pytest.mark.parametrize(("form", "start"), [("old", b"ZZ"), ("oldest", b"[")])
def test_older_records_of_the_ai_cpu_say_the_same(form, start, tmp_path):
    flags = "--chip 310p --ranks 1 --all-sources --execution dynamic-graph --records"
    captures = [first_rank(tmp_path / name, f"{flags} {name}") for name in ("current", form)]
    current, older = (export(rank["capture"], rank["capture"] / "out") for rank in captures)
    assert list(captures[1]["capture"].rglob("aicpu.data*")) == []
    (queue,) = captures[1]["capture"].rglob("DATA_PREPROCESS.DP.*.slice_0")
    assert queue.read_bytes().startswith(start)
    for table in ("aicpu", "step_trace"):
        assert older.rows(table) == current.rows(table) and len(older.rows(table)) == 2
    for column in ("Timestamp(us)", "Source", "Cached Buffer Size"):
        assert older.column("dp", column) == current.column("dp", column)


@pytest.mark.parametrize("chip", ["910b", "310b", "310p", "910a", "950"])
def test_block_counts_that_the_device_chose_replace_the_hosts(chip, tmp_path):
    def attention(name, flags):
        rank = first_rank(tmp_path / name, f"--chip {chip} --ranks 1 --execution graph {flags}")
        rows = export(rank["capture"], tmp_path / name / "out").rows("op_summary")
        columns = ("Block Num", "Mix Block Num")
        return [[row.get(key) for key in columns] for row in rows if "Attention" in row["OP Type"]]

    assert attention("device", "--all-sources") == attention("host", "") != []


@pytest.mark.parametrize("chip", SOURCES)
def test_level_0_asks_for_no_source_that_it_lacks(chip, tmp_path, out):
    capture = first_rank(tmp_path / "job", f"--chip {chip} --all-sources --level 0")["capture"]
    assert export(capture, out).stderr == ""


def test_a_950_without_its_cache_counters_names_their_file(tmp_path, out):
    capture = first_rank(tmp_path / "job", "--chip 950 --all-sources")["capture"]
    for path in capture.rglob("socpmu.data*"):
        path.unlink()
    assert "socpmu.data*: is missing" in export(capture, out, status=3).stderr


def test_a_simt_kernel_has_the_dimensions_of_its_launch(tmp_path, out):
    ours = export(first_rank(tmp_path / "job", "--chip 950 --all-sources")["capture"], out)
    grids = {
        (event["name"], event["args"]["Grid Dim"], event["args"]["Block Dim"])
        for event in ours.events()
        if "Grid Dim" in event.get("args", ())
    }
    assert grids == {("aclnnGatherV2_GatherV2", "64,1,1", "256,4,2")}
