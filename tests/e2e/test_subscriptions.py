"""aclprofModelSubscribe, on replayed captures."""

import struct
from collections import Counter
from decimal import Decimal
from typing import NamedTuple

import pytest
from helpers.collector_harness import (
    API_RECORD,
    BUILD,
    hash_of,
    replay_variables,
    run,
    with_the_collectors_hashes,
)
from helpers.harness import export, npuprof, read_csv, read_json

MODEL = 7
EVENT = 2**64 - 1
OP, SUBGRAPH, OP_THREAD = range(3)


class Run(NamedTuple):
    model: int
    name: str
    type: str
    start_ns: int
    duration_ns: int
    flag: int
    thread: str


@pytest.fixture
def subscribe(shared, tmp_path):
    """Gives the runs in the order of their starts, the number lost, and the warnings."""

    def run_one(files, device, model=MODEL, reader="prompt", timer_khz=None):
        (tmp_path / "cwd").mkdir()
        facts = {
            f"channel/{id}": device / f"{stem}.data.0.slice_0"
            for stem, id in (("stars_soc", 50), ("ts_track", 44))
        }
        if timer_khz:
            facts["info/0/25"] = timer_khz
        variables = replay_variables(shared.capture("910b-level1"), tmp_path / "facts", facts)
        command = (BUILD / "bin/replay_subscriber", reader, model, *files)
        result = run(*command, cwd=tmp_path / "cwd", **variables)
        assert not list((tmp_path / "cwd").iterdir())
        lines = [line.split() for line in result.stdout.splitlines()]
        runs = [
            Run(int(words[1]), *words[2:4], *map(int, words[4:7]), words[7])
            for words in lines
            if words[0] == "run"
        ]
        return sorted(runs, key=lambda each: each.start_ns), int(lines[-1][1]), result.stderr

    return run_one


def load_events(thread, model=MODEL, begin=1, end=EVENT - 1):
    return b"".join(
        API_RECORD.pack(0x5A5A, 15000, 2, thread, 0, ticks, EVENT, model) for ticks in (begin, end)
    )


def as_one_model(capture, folder):
    """An eager capture's host files, as if all its launches had been those of a model's loading."""
    folder.mkdir()
    for path in capture.glob("host/data/*.slice_0"):
        with (folder / f"unaging.{path.name.partition('.')[2]}").open("ab") as file:
            file.write(path.read_bytes())
    calls = folder / "unaging.api_event.data.slice_0"
    threads = {record[3] for record in API_RECORD.iter_unpack(calls.read_bytes())}
    calls.write_bytes(calls.read_bytes() + b"".join(map(load_events, threads)))
    return sorted(folder.iterdir())


def assert_agree(runs, summary):
    rows = sorted(summary, key=lambda row: Decimal(row["Task Start Time(us)"]))
    assert [each[1:3] for each in runs] == [(row["Op Name"], row["OP Type"]) for row in rows]
    for each, row in zip(runs, rows, strict=True):
        assert abs(each.duration_ns - Decimal(row["Task Duration(us)"]) * 1000) <= 1


def test_the_runs_are_those_of_the_vendors_summary(subscribe, shared, tmp_path):
    real = shared.capture("910b-level1")
    runs, lost, _ = subscribe(as_one_model(real, tmp_path / "host"), real / "device_0/data")
    assert_agree(runs, read_csv(next(shared.expected("910b-level1").glob("op_summary*"))))
    assert {(each.model, each.flag) for each in runs} == {(MODEL, OP)} and lost == 0


def test_a_graphs_subscription_gets_the_runs_of_its_model(subscribe, shared, tmp_path):
    real, graph = shared.capture("910b-level1"), 3
    link = tmp_path / "unaging.additional.graph_id_map.slice_0"
    link.write_bytes(struct.pack("<HHIIIQQII216x", 0x5A5A, 15000, 99, 1, 16, 1, 0, graph, MODEL))
    names = tmp_path / "unaging.additional.type_info_dic.slice_0"
    names.write_text("15000_99:graph_id_map\n")
    files = [*as_one_model(real, tmp_path / "host"), link, names]
    runs, _, _ = subscribe(files, real / "device_0/data", model=graph, reader="graph")
    assert [each.model for each in runs] == [graph] * 510


def test_eager_launches_are_not_a_models(subscribe, shared, tmp_path):
    real = shared.capture("910b-level1")
    files = as_one_model(real, tmp_path / "host")
    eager = real / "host/data/aging.compact.task_track.slice_0"
    files = [eager if "task_track" in path.name else path for path in files]
    assert subscribe(files, real / "device_0/data")[:2] == ([], 0)


@pytest.mark.parametrize(
    ("reader", "reason"),
    [("stalled", "a subscriber did not read"), ("gone", "subscriber failed: Broken pipe")],
)
def test_what_a_reader_misses_is_counted(reader, reason, subscribe, shared, tmp_path):
    real = shared.capture("910b-level1")
    files = as_one_model(real, tmp_path / "host")
    runs, lost, warnings = subscribe(files, real / "device_0/data", reader=reader)
    assert len(runs) + lost == 510 and reason in warnings


def test_each_run_of_a_simulated_graph_is_described(subscribe, tmp_path, out):
    flags = ("--execution", "graph", "--ranks", 1, "--layers", 1, "--steps", 3)
    npuprof("simulate", tmp_path / "job", *flags)
    (capture,) = (tmp_path / "job").rglob("PROF_*")
    rows = export(capture, out).rows("op_summary")
    ((model, _),) = Counter(row["Model ID"] for row in rows).most_common(1)
    (cores,) = read_json(capture / "device_0/info.json.0")["DeviceInfo"]
    khz = round(float(cores["hwts_frequency"]) * 1000)
    files = with_the_collectors_hashes(capture)
    runs, _, _ = subscribe(files, capture / "device_0/data", model, timer_khz=khz)
    assert [each.name for each in runs].count("keypoint_op") == 3
    operators = [each for each in runs if each.name != "keypoint_op"]
    assert_agree(operators, [row for row in rows if row["Model ID"] == model])


def test_a_subgraph_and_its_subtasks_are_told_apart(subscribe, tmp_path):
    def info(level, kind, size, layout, *fields):
        head = struct.pack("<HHIIIQ", 0x5A5A, level, kind, 1, 0, 15)
        return (head + struct.pack(layout, *fields)).ljust(size, b"\0")

    def log(function, ticks, context=0, thread=0):
        fields = (function, 0x6BD3, 2, 3, ticks, context, thread)
        return struct.pack("<HHHHQxxHxxH", *fields).ljust(64, b"\0")

    operators = {"first": "Add", "second": "Mul", "whole": "FFTS_PLUS"}
    texts = [*operators, *operators.values()]
    files = {
        "unaging.additional.hash_dic": "".join(f"{hash_of(t)}:{t}\n" for t in texts).encode(),
        "unaging.additional.type_info_dic": b"5000_802:task_track\n",
        "unaging.api_event.data": load_events(1)
        + API_RECORD.pack(0x5A5A, 10000, 5, 1, 0, 10, 20, 0),
        "unaging.compact.task_track": info(5000, 802, 64, "<4HQ", 0, 2, 3, 0, 52),
        "unaging.compact.node_basic_info": b"".join(
            info(10000, 0, 64, "<QIQ", hash_of(name), 0, hash_of(kind))
            for name, kind in operators.items()
        ),
        "unaging.additional.context_id_info": info(10000, 4, 256, "<Q2I", hash_of("first"), 1, 0)
        + info(10000, 4, 256, "<Q3I", hash_of("second"), 2, 1, 2),
        "stars_soc.data.0": log(0, 100)
        + (log(34, 110) + log(35, 120))
        + (log(34, 130, 2, 4) + log(35, 160, 2, 4))
        + log(1, 200),
        "ts_track.data.0": b"",
    }
    for name, content in files.items():
        (tmp_path / f"{name}.slice_0").write_bytes(content)
    assert subscribe(sorted(tmp_path.glob("unaging.*")), tmp_path, timer_khz=50_000)[0] == [
        (MODEL, "whole", "FFTS_PLUS", 2000, 2000, SUBGRAPH, "-"),
        (MODEL, "first", "Add", 2200, 200, OP_THREAD, "0"),
        (MODEL, "second", "Mul", 2600, 600, OP_THREAD, "4"),
    ]
