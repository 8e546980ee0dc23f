"""Layers, and the runs of small kernels that could be one."""

import pytest
from helpers.asking import ask, in_a_row, report, write_kernels
from helpers.harness import Export

RMS_NORM = "Cast Pows ReduceMean Add Rsqrt Mul Cast Mul"


def fusions(rank):
    return {each["pattern"]: each for each in rank["findings"] if each["kind"] == "fusion"}


def model_with(kernels, folder):
    """Three steps of six layers, which have those small kernels between two large ones."""
    layer = [("MatMulV2", 50), *((name, 10) for name in kernels.split()), ("MatMulV3", 50)]
    return report(write_kernels(folder, in_a_row([layer * 6] * 3)))


def test_qwens_second_pass_has_its_unfused_operators(shared):
    rank = report(shared.root / "captures/910b-qwen", "--steps", 2)
    found = fusions(rank)
    assert rank["computing_us"] == pytest.approx(15_000, rel=0.005)
    assert {name: each["kernels_per_step"] for name, each in found.items()} == {
        "rms_norm": 392,
        "rotary": 480,
        "attention_mask": 48,
        "repeat_kv": 48,
        "swiglu": 48,
    }
    assert found["rms_norm"]["kernel_us_per_step"] == pytest.approx(3270, rel=0.005)
    assert found["rotary"]["kernel_us_per_step"] == pytest.approx(3900, rel=0.01)
    assert "npu_rms_norm" in found["rms_norm"]["advice"]


def test_qwens_layers_and_the_rest_add_up_to_the_vendors_rows(shared):
    path = shared.root / "captures/910b-qwen"
    rank = report(path)
    assert len(rank["typical_layer"]) == 54
    counts = ask("sql", path, "SELECT layer, count(*) AS n FROM kernels GROUP BY layer")
    rows = Export(shared.expected("910b-qwen")).rows("op_summary")
    outside = len(rows) - 3 * 24 * 54
    assert {row["layer"]: row["n"] for row in counts} == {None: outside} | dict.fromkeys(
        range(24), 3 * 54
    )
    assert rank["outside_layers"][0]["type"] == "MatMulV2"


@pytest.mark.parametrize(
    "name",
    ["exports/train-4rank-partial", "exports/gpu/vllm-piecewise.json.gz"]
    + [f"captures/910b-{each}" for each in ("matmul", "level1", "l2cache", "mix-aicpu")],
)
def test_nothing_is_offered_for_a_fused_model_or_a_benchmark(name, shared):
    assert fusions(report(shared.root / name)) == {}


@pytest.mark.parametrize(
    ("pattern", "kernels"),
    [
        ("rms_norm", RMS_NORM),
        ("rms_norm", "Mul ReduceMean Adds Sqrt RealDiv Mul"),
        ("rms_norm", "Pow Cast ReduceMean Add Rsqrt Cast Mul Mul"),
        ("layer_norm", "ReduceMean Sub Square ReduceMean Add Sqrt RealDiv Mul Add"),
        ("rotary", "Mul Slice Neg ConcatD Mul Add"),
        ("rotary", "Slice Neg Cast ConcatD Mul Mul Add"),
        ("swiglu", "Swish Mul"),
        ("attention", "BatchMatMul Muls Add SoftmaxV2 Cast BatchMatMul"),
        ("cross_entropy", "LogSoftmaxV2 NLLLoss"),
        ("gelu", "Pows Muls Add Muls Tanh Adds Mul"),
        ("repeated_run", "Abs Exp Log Maximum"),
    ],
)
def test_a_pattern_stands_other_orders_and_casts(pattern, kernels, tmp_path):
    found = fusions(model_with(kernels, tmp_path))
    assert list(found) == [pattern]
    assert found[pattern]["kernels_per_step"] == 6 * len(kernels.split())


def test_level_0_names_give_the_same_pattern(tmp_path):
    names = " ".join(f"aclnn{each}_{each}AiCore_{each}" for each in RMS_NORM.split())
    rows = in_a_row([[("aclnnMm_MatMulV2", 50), *((name, 10) for name in names.split())] * 6] * 3)
    folder = write_kernels(tmp_path, rows)
    path = next(folder.rglob("kernel_details.csv"))
    cells = [line.split(",") for line in path.read_text().splitlines()]
    lines = [cells[0], *([*row[:2], "N/A", *row[3:]] for row in cells[1:])]
    path.write_text("\n".join(map(",".join, lines)) + "\n")
    assert fusions(report(folder))["rms_norm"]["kernels_per_step"] == 48


def test_a_finding_has_the_line_of_the_program(shared):
    found = fusions(report(shared.root / "exports/train-2rank-text"))
    assert found["optimizer"]["source"].endswith("main.py(366): train")
    assert found["optimizer"]["kernel_us_per_step"] == pytest.approx(2258.505)
