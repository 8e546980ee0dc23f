"""`npuprof report`, on the vendor's real results and on captures whose answer is known."""

import html.parser
import json
import math
import re
from collections import defaultdict

import pytest
from helpers.asking import ask, in_a_row, report, results_of, split_of, write_kernels
from helpers.capture_builder import ACL, CPU, CUBE, MS, US, Capture, Tensor
from helpers.harness import Export, npuprof, read_csv, snapshot
from helpers.scenarios import CAPTURE_NAME
from helpers.simulated_scenarios import simulate


def vendors_split(results):
    if (results / "step_trace_time.csv").exists():
        (row,) = read_csv(results / "step_trace_time.csv")
        return [float(row[key]) for key in ("Computing", "Communication(Not Overlapped)", "Free")]
    sql = "SELECT computing, communication_not_overlapped, free FROM StepTraceTime"
    return list(Export(results).query(sql, "analysis.db")[0])


@pytest.mark.parametrize("name", ["train-2rank-text", "train-2rank-db"])
def test_the_split_from_events_is_the_vendors(name, shared):
    ranks = ask("report", shared.root / "exports" / name)["ranks"]
    assert [rank["rank"] for rank in ranks] == [0, 1]
    for rank in ranks:
        expected = pytest.approx(vendors_split(results_of(shared, name, rank["rank"])), rel=1e-3)
        assert (rank["step_origin"], rank["kernel_count"]) == ("marked", 187)
        assert [step["step"] for step in rank["steps"]] == ["50"]
        assert split_of(rank) == expected and split_of(rank["steps"][0]) == expected


def test_ranks_without_events_have_the_vendors_sums(shared):
    ranks = ask("report", shared.root / "exports/train-4rank-partial")["ranks"]
    assert [rank["step_origin"] for rank in ranks] == ["marked", "recorded"] * 2
    for rank in ranks:
        expected = vendors_split(results_of(shared, "train-4rank-partial", rank["rank"]))
        assert split_of(rank) == pytest.approx(expected, rel=1e-3)
    # Its metadata says that tasks were recorded. The export has lost them.
    assert ranks[1]["unanswered"] == []


def test_qwen_has_three_passes_of_24_layers(shared):
    rank = report(shared.root / "captures/910b-qwen")
    assert (rank["step_origin"], rank["step_count"]) == ("inferred", 3)
    assert [run["layers"] for run in rank["layers"]] == [24]
    vendors = shared.root / "captures/910b-qwen/expected-torch"
    assert split_of(rank) == pytest.approx(vendors_split(vendors), rel=1e-3)
    rows = Export(shared.expected("910b-qwen")).rows("op_summary")
    embeddings = [row["Task Start Time(us)"] for row in rows if "Embedding" in row["Op Name"]]
    assert [step["start_ns"] / 1000 for step in rank["steps"]] == pytest.approx(
        list(map(float, embeddings)), abs=1
    )
    assert rank["findings"][0]["kind"] == "launch_bound"
    assert "--task-time=l1" in [each["msprof_option"] for each in rank["unanswered"]]


def test_inference_of_steps_needs_no_names(shared, tmp_path):
    names = defaultdict(lambda: f"k{len(names)}")
    rows = Export(shared.expected("910b-qwen")).rows("op_summary")
    kernels = in_a_row([[(names[row["Op Name"]], 5) for row in rows]])
    rank = report(write_kernels(tmp_path, [("", *row[1:]) for row in kernels]))
    assert rank["step_count"] == 3 and [run["layers"] for run in rank["layers"]] == [24]


@pytest.mark.parametrize("flags", ["", "--execution replay", "--execution graph", "--framework pt"])
def test_prefill_is_told_from_decoding(flags, tmp_path):
    simulate(tmp_path, f"--job serve --ranks 1 --layers 5 --steps 6 {flags}")
    for path in tmp_path.rglob("ts_track*") if "pt" not in flags else ():
        path.unlink()
    rank = report(tmp_path, status=(0, 3))
    assert rank["step_origin"] == ("marked" if "pt" in flags else "inferred")
    assert [step["phase"] for step in rank["steps"]] == ["prefill"] + ["decode"] * 5
    assert [run["layers"] for run in rank["layers"]] == [5]


@pytest.mark.parametrize("flags", ["", "--framework pt", "--framework ms", "--execution graph"])
def test_a_training_job_has_its_true_steps_and_kernels(flags, tmp_path):
    truth = simulate(tmp_path, f"--layers 3 --steps 4 {flags}")["ranks"][0]
    rank = report(tmp_path)
    assert (rank["step_origin"], rank["step_count"]) == ("marked", 4)
    for step, (start, _) in zip(rank["steps"], truth["steps"], strict=True):
        assert abs(step["start_ns"] - start) < MS and step["phase"] is None
    assert [run["layers"] for run in rank["layers"]] == [3]
    found = {each["type"]: each["count"] for each in rank["kernels_by_type"]}
    assert found == {name: total["count"] for name, total in truth["kernels"].items()}


def test_top_kernels_agree_with_the_vendors_rows(shared):
    results = results_of(shared, "train-4rank-partial")
    rows = [row for row in read_csv(results / "kernel_details.csv") if row["Type"] == "MatMulV3"]
    durations = sorted(float(row["Duration(us)"]) for row in rows)
    rank = report(results.parent, "--peak-gbps", "800")
    group = next(each for each in rank["kernels_by_type"] if each["type"] == "MatMulV3")
    assert (group["count"], group["total_us"]) == (len(rows), pytest.approx(sum(durations)))
    for percent in (50, 90, 99):
        assert group[f"p{percent}_us"] == durations[math.ceil(len(rows) * percent / 100) - 1]
    # The counters know nothing of shapes, so they are a second opinion on the rate.
    busy = sum(float(row["aic_mac_time(us)"]) for row in rows) / sum(durations)
    assert group["share_of_peak_flops"] == pytest.approx(busy, rel=0.05)
    bounds = {each["type"]: each["bound"] for each in rank["kernels_by_type"]}
    assert bounds["ZerosLike"] == bounds["Add"] == "memory"


@pytest.mark.parametrize("name", ["train-2rank-text", "train-2rank-db"])
def test_an_exports_counters_tell_its_peak(name, shared):
    rank = report(shared.root / "exports" / name)
    assert rank["peak_tflops"] == pytest.approx(24 * 1.8e9 * 8192 / 1e12, rel=1e-3)


@pytest.mark.parametrize(("name", "turns"), [("910b-matmul", 700), ("910b-mix-aicpu", 300)])
def test_a_loop_around_one_operator_has_repetitions_and_no_steps(name, turns, shared):
    rank = report(shared.capture(name))
    assert (rank["repetitions"], rank["step_origin"], rank["layers"]) == (turns, "none", [])
    assert rank["plan"][0]["kind"] == "launch_bound"


def test_rates_follow_from_shapes(tmp_path):
    capture = Capture()
    # The second factor is transposed.
    tensors = [Tensor((8, 512, 256)), Tensor((1024, 256)), Tensor((8, 512, 1024), is_output=True)]
    capture.kernel("mm", CUBE, op_type="BatchMatMulV2", tensors=tensors, duration=10 * US)
    rank = report(capture.write(tmp_path / CAPTURE_NAME))
    (group,) = rank["kernels_by_shape"]
    assert (group["shapes"], group["data_types"]) == ("8,512,256;1024,256", "FLOAT16;FLOAT16")
    assert rank["peak_tflops"] == pytest.approx(20 * 1.8e9 * 8192 / 1e12)
    assert group["tflops"] == pytest.approx(2 * 8 * 512 * 256 * 1024 / 10e-6 / 1e12, rel=1e-5)
    elements = 8 * 512 * 256 + 1024 * 256 + 8 * 512 * 1024
    assert group["gb_per_s"] == pytest.approx(2 * elements / 10e-6 / 1e9, rel=1e-5)
    assert group["bound"] == "cube"


def test_gaps_have_their_causes_and_findings_their_stakes(tmp_path):
    capture = Capture()
    start = capture.now
    capture.kernel("first", duration=200 * US, step=1000 * US)
    capture.host.call(ACL, "aclrtSynchronizeStream", start + 20 * US, start + 240 * US)
    capture.kernel("fallback", CPU, duration=300 * US, step=3000 * US)
    capture.host.call(ACL, "aclrtMalloc", start + 1500 * US, start + 3900 * US)
    capture.kernel("cast", op_type="Cast", duration=100 * US, step=10 * US)
    capture.kernel("queued", delay=620 * US, duration=400 * US)
    capture.device.power([(start, 1800), (start + 4630 * US, 900)])
    rank = report(capture.write(tmp_path / CAPTURE_NAME))
    gaps = [
        (g["cause"], g["duration_us"], g["behind"] and g["behind"]["name"]) for g in rank["gaps"]
    ]
    assert gaps == [
        ("allocation", 2700, "aclrtMalloc"),
        ("synchronisation", 800, "aclrtSynchronizeStream"),
        ("device", 500, None),
    ]
    findings = {each["kind"]: each for each in rank["findings"]}
    stakes = {kind: each["at_stake_us"] for kind, each in findings.items()}
    # The host's gap is split between the allocation and the launch that followed it.
    assert (stakes.pop("allocation"), stakes.pop("launch_bound")) == (2400, 300)
    assert stakes == {
        "synchronisation": 800,
        "block_count": 560,
        "device_wait": 500,
        "ai_cpu": 300,
        "lowered_clock": 200,
        "conversion": 100,
    }
    assert findings["ai_cpu"]["events"][0]["name"] == "fallback"


def test_small_collectives_are_a_finding(tmp_path):
    truth = simulate(tmp_path, "--job serve --layers 2 --steps 30")["ranks"][0]
    finding = next(f for f in report(tmp_path)["findings"] if f["kind"] == "small_collectives")
    assert finding["summary"].startswith(f"{truth['collectives']['hcom_allReduce_']['count'] - 4} ")


def test_memory_at_its_peak(shared):
    results = results_of(shared, "train-2rank-text")
    rows = [row for row in read_csv(results / "memory_record.csv") if row["Component"] == "PTA+GE"]
    memory = report(results.parent)["memory"]
    assert memory["peak_bytes"] == max(float(row["Total Allocated(MB)"]) for row in rows) * 2**20
    in_database = report(results_of(shared, "train-2rank-db").parent)["memory"]
    # Two runs of one program.
    assert in_database["peak_bytes"] == pytest.approx(memory["peak_bytes"], rel=0.05)
    assert in_database["operators"][0]["name"] == memory["operators"][0]["name"]
    assert sum(each["bytes"] for each in memory["operators"]) == memory["peak_bytes"]
    assert "(allocated before the recording)" in [each["name"] for each in memory["operators"]]
    assert {"APP", "HCCL"} <= {each["name"] for each in memory["modules"]}


@pytest.mark.parametrize("name", ["910b-qwen", "310b-level1", "310b-host-only", "910b-mix-aicpu"])
def test_the_text_fits_a_screen(name, shared):
    lines = npuprof("report", shared.root / "captures" / name, status=(0, 3)).stdout.splitlines()
    assert 5 < len(lines) <= 55 and max(map(len, lines)) <= 120


def test_json_is_bounded(tmp_path):
    steps = [[(f"kernel{step}", 5), ("x" * 5000, 5)] for step in range(3000)]
    result = npuprof("report", write_kernels(tmp_path, in_a_row(steps)), "--json")
    assert len(result.stdout) < 100_000
    assert json.loads(result.stdout)["ranks"][0]["step_count"] == 3000


def test_names_stay_text(tmp_path):
    name = "x\x1b[2J\"'&lt;><script>alert(1)</script>"
    folder = write_kernels(tmp_path / "in", in_a_row([[(name, 5)], [(name, 6)]]))
    before = snapshot(folder)
    assert "\x1b" not in npuprof("report", folder, "--html", tmp_path / "page.html").stdout
    tags, texts = set(), []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page.html").read_text())
    assert "svg" in tags and not tags & {"script", "link", "src"}
    assert not re.search('href="[^#]', (tmp_path / "page.html").read_text())
    assert name.replace("\x1b", "?") in texts
    assert report(folder)["kernels_by_type"][0]["type"] == name and snapshot(folder) == before


def test_ranks_can_be_chosen(shared):
    path = shared.root / "exports/train-4rank-partial"
    assert [rank["rank"] for rank in ask("report", path, "--ranks", "2-")["ranks"]] == [2, 3]
    assert "has none of them" in npuprof("report", path, "--ranks", "7", status=2).stderr


@pytest.mark.parametrize("queue", ["on", "off"])
def test_a_marked_range_has_its_kernels_also_on_the_task_queue(tmp_path, queue):
    simulate(tmp_path, f"--framework pt --ranks 1 --layers 1 --task-queue {queue}")
    (marked,) = ask("sql", tmp_path, "SELECT kernels FROM modules WHERE name = 'step 2'")
    (launched,) = ask("sql", tmp_path, "SELECT count(*) AS kernels FROM kernels WHERE step = '2'")
    assert marked == launched and marked["kernels"] > 20
