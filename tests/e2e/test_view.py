"""The viewer's server, without a browser."""

import json
import re
import shutil
import socket
import subprocess
from decimal import Decimal
from itertools import accumulate
from pathlib import Path

import pytest
from helpers.harness import Export, binary, nanoseconds, npuprof, snapshot
from helpers.viewer import viewing

EPOCH_US = 1_780_000_000_000_000


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view") / "job"
    options = ["--ranks", 2, "--ranks-per-host", 1, "--clock-skew-us", 5000, "--layers", 1]
    npuprof("simulate", folder, "--framework", "pt", *options)
    return folder


@pytest.fixture(scope="module")
def viewer(job):
    with viewing(job) as running:
        running.outline()
        yield running


def track_named(outline, name):
    return next(at for at, track in enumerate(outline["tracks"]) if track["name"] == name)


def lanes_in(viewer, outline, name, span, pixels):
    """For each lane, its runs: start, length, name, count."""
    track = track_named(outline, name)
    reply = viewer.ask("window", from_=span[0], to=span[1], pixels=pixels, tracks=f"{track}:0:255")
    return [
        list(
            zip(
                accumulate(runs[::5]),
                runs[1::5],
                [reply["names"][name] for name in runs[2::5]],
                runs[3::5],
                strict=True,
            )
        )
        for runs in reply["tracks"][0]
    ]


def write_trace(path, events):
    """A vendor's timeline with these events on one device."""
    name = {"ph": "M", "name": "process_name", "pid": 448, "args": {"name": "Ascend Hardware"}}
    path.write_text(json.dumps([name, *({"pid": 448, "tid": 1, **each} for each in events)]))
    return path


def kernel(name, start_us, duration_us, stream=1):
    fields = {"ts": str(start_us), "dur": duration_us, "tid": stream}
    return {"ph": "X", "name": name, "args": {"Task Type": "AI_CORE"}, **fields}


def test_only_the_printed_address_is_answered(viewer):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", viewer.url)
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [each[1] for each in sockets if each[3] == "0A"]
    assert f"0100007F:{viewer.port:04X}" in listening

    def status(target, **headers):
        return viewer.request(target, **headers)[0].status

    for path in ("/", "/api/inputs"):
        good = f"{path}?token={viewer.token}"
        for target in (path, good[:-1], good + "0", f"{path}?token={'0' * 32}"):
            assert status(target) == 403
        for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", ""):
            assert status(good, Host=host) == 403
        # A tunnel may have another port at its far end.
        for host in (f"127.0.0.1:{viewer.port}", "localhost:9", "[::1]:9", "localhost"):
            assert status(good, Host=host) == 200
    assert viewer.request("/api/sql?input=0", "SELECT 1")[0].status == 403


def test_no_file_is_served_and_the_page_loads_nothing(viewer, job):
    for path in (job / "truth.json", "/truth.json", "/../truth.json", "/api/../truth.json"):
        assert viewer.request(f"{path}?token={viewer.token}")[0].status == 404
    response, page = viewer.request(f"/?token={viewer.token}")
    assert response.getheader("Content-Security-Policy").startswith("default-src 'none';")
    assert b"canvas" in page and not re.search(rb"https?://", page)


def test_each_run_has_another_token(viewer, job):
    with viewing(job) as other:
        assert other.token != viewer.token


@pytest.mark.parametrize(
    "name, query",
    [
        ("outline", {"input": 2}),
        ("outline", {"input": -1}),
        ("window", {"from": 0, "to": 1, "pixels": 0, "tracks": "0:0:1"}),
        ("window", {"from": 1, "to": 0, "pixels": 9, "tracks": "0:0:1"}),
        ("window", {"from": 0, "to": 2**63 - 1, "pixels": 9, "tracks": "0:0:1"}),
        ("window", {"from": 0, "to": 1, "pixels": 9, "tracks": "999:0:1"}),
        ("window", {"from": 0, "to": 1, "pixels": 9, "tracks": "0:1"}),
        ("window", {"from": 0, "to": 1, "pixels": 9, "tracks": "0:0:255,0:0:255,0:0:255"}),
        ("slice", {"track": 0, "lane": 9, "row": 0}),
        ("slice", {"track": 0, "lane": 0, "row": 10**6}),
        ("kernels", {"by": "name", "order": "colour"}),
        ("open", {"body": "", "part": "steps:3-nan"}),
        ("open", {"body": "", "part": "time:1-2"}),
    ],
)
def test_a_faulty_request_is_refused(viewer, name, query):
    assert viewer.ask(name, status=400, **query)["error"]


def test_sql_only_reads(viewer, job, tmp_path):
    before = snapshot(job)
    reply = viewer.ask("sql", "SELECT 9007199254740993 AS big, NULL, '<b>'")
    assert reply["rows"] == [["9007199254740993", None, "<b>"]]
    for sql in (
        "DELETE FROM kernels",
        "CREATE TABLE t (a)",
        f"ATTACH '{tmp_path}/new.db' AS new",
        f"VACUUM INTO '{tmp_path}/new.db'",
    ):
        viewer.ask("sql", sql, status=400)
    assert not list(tmp_path.iterdir()) and snapshot(job) == before


def test_endless_sql_ends(viewer):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    reply = viewer.ask("sql", endless.format("i"))
    assert len(reply["rows"]) == 1000 and reply["hasMore"]
    assert "more than 5000 ms" in viewer.ask("sql", endless.format("max(i)"), status=422)["error"]


def test_arrows_lead_from_operator_through_launch_to_kernel_and_back(viewer):
    outline = viewer.outline()
    operator = viewer.find("aten::mm")
    (chain,) = operator["chains"]
    groups = [outline["groups"][outline["tracks"][chain[stop]["track"]]["group"]] for stop in chain]
    assert [group["name"] for group in groups] == ["Python", "CANN", "Ascend Hardware"]
    assert chain["op"]["start"] < chain["launch"]["start"] < chain["work"]["start"]
    assert viewer.details(chain["launch"])["chains"] == [chain]
    work = viewer.details(chain["work"])
    assert work["chains"] == [chain]
    assert "MatMul" in dict(work["kernel"])["Type"]
    assert operator["place"] in work["stack"] and work["stack"][-1] == chain["op"]


def test_every_kind_of_track_is_there(tmp_path):
    options = ["--chip", 950, "--all-sources", "--framework", "pt", "--layers", 1, "--steps", 1]
    npuprof("simulate", tmp_path / "job", *options)
    with viewing(tmp_path / "job") as viewer:
        outline = viewer.outline()
        groups = [outline["groups"][track["group"]]["name"] for track in outline["tracks"]]
        block = viewer.ask("slice", track=groups.index("Block Detail"), lane=0, row=0)
    assert {"Steps", "Python", "CANN", "Ascend Hardware", "Communication"} < set(groups)
    assert any(track["lanes"] == 0 for track in outline["tracks"])
    assert "Core Id" in dict(block["arguments"])


def test_clocks_are_aligned_by_the_planted_skew(viewer):
    viewer.outline(1)
    first, second = viewer.ask("clocks", inputs="0,1")
    assert (first["input"], second["input"]) == (0, 1)
    assert second["ahead"] - first["ahead"] == pytest.approx(5_000_000, abs=20_000)


def test_details_have_the_vendors_shapes_and_counters(shared):
    rows = Export(shared.expected("310b-level1")).rows("op_summary")
    row = next(each for each in rows if each["Input Shapes"] != "N/A")
    with viewing(shared.capture("310b-level1")) as viewer:
        viewer.outline()
        details = viewer.find(row["Op Name"])
    assert dict(details["kernel"])["Input shapes"].strip('"') == row["Input Shapes"].strip('"')
    assert len(details["counters"]) > 10
    for name, value in details["counters"]:
        assert float(value) == pytest.approx(float(row[name]), abs=0.0011), name


def test_every_resolution_accounts_for_the_vendors_tasks(shared):
    events = Export(shared.expected("910b-qwen")).events()
    tasks = [each for each in events if each["ph"] == "X" and each["tid"] == 47]
    tasks = [each for each in tasks if "Task Id" in each.get("args", {})]
    with viewing(shared.capture("910b-qwen")) as viewer:
        outline = viewer.outline()
        for pixels in (1, 30, 1000, 16000):
            lanes = lanes_in(viewer, outline, "Stream 47", outline["span"], pixels)
            assert sum(run[3] for lane in lanes for run in lane) == len(tasks)
            assert all(len(lane) <= 2 * pixels + 4 for lane in lanes)
            longest = max(tasks, key=lambda each: each["dur"])["name"]
            assert longest in {run[2] for lane in lanes for run in lane}
        task = tasks[1234]
        start = nanoseconds(task["ts"]) - int(outline["origin"])
        middle = start + nanoseconds(task["dur"]) // 2
        ((run,), *_) = lanes_in(viewer, outline, "Stream 47", (middle, middle + 1), 100)
    assert run[2:] == (task["name"], 1)
    assert run[:2] == pytest.approx((start, nanoseconds(task["dur"])), abs=500)


def test_search_visits_each_match_once_in_both_directions(viewer):
    count = viewer.ask("names", text="MATMULV")["count"]
    assert 3 < count < 200
    places = [viewer.ask("next", text="MATMULV", time=-(10**12))]
    for _ in range(count):
        at = {key: places[-1][key] for key in ("track", "lane", "row")}
        places.append(viewer.ask("next", text="MATMULV", **at))
    assert places.pop() == places[0]
    starts = [each["start"] for each in places]
    assert starts == sorted(starts) and len({str(each) for each in places}) == count
    at = {key: places[0][key] for key in ("track", "lane", "row")}
    assert viewer.ask("next", text="MATMULV", back=1, **at) == places[-1]
    assert viewer.ask("next", text="no such name", time=0) is None


def test_overlapping_slices_take_as_few_lanes_as_nesting_allows(tmp_path):
    events = [kernel("outer", EPOCH_US, 100), kernel("inner", EPOCH_US, 10)]
    events += [kernel("chained", EPOCH_US + 200 + 10 * at, 15) for at in range(50)]
    with viewing(write_trace(tmp_path / "trace_view.json", events)) as viewer:
        outline = viewer.outline()
        lanes = lanes_in(viewer, outline, "Stream 1", outline["span"], 1000)
    assert [(lane[0][2], len(lane)) for lane in lanes] == [("outer", 26), ("inner", 26)]


@pytest.mark.parametrize("start_us", [EPOCH_US, 3_600_000_000], ids=["wall clock", "uptime"])
def test_an_event_at_time_zero_does_not_stretch_the_axis(tmp_path, start_us):
    events = [kernel("stray", 0, 1), *(kernel("k", start_us + 10 * at, 5) for at in range(100))]
    with viewing(write_trace(tmp_path / "trace_view.json", events)) as viewer:
        outline = viewer.outline()
    assert (int(outline["origin"]), outline["focus"]) == (start_us * 1000, [0, 995_000])


def test_a_deep_capture_opens_unparsed_and_a_killed_viewer_leaves_nothing(tmp_path):
    npuprof("simulate", tmp_path.joinpath(*"abcdefghijkl"), "--ranks", 1, "--layers", 1)
    before = snapshot(tmp_path)
    command = [binary(), "view", tmp_path, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    with viewing(tmp_path) as viewer:
        groups = [group["name"] for group in viewer.outline()["groups"]]
    assert {"CANN", "Ascend Hardware"} < set(groups) and snapshot(tmp_path) == before


def test_two_traces_in_one_folder_stay_apart(tmp_path):
    for name in ("first", "second"):
        write_trace(tmp_path / f"{name}.17.pt.trace.json", [kernel(name, EPOCH_US, 5)])
    with viewing(tmp_path) as viewer:
        for input, name in enumerate(("first", "second")):
            viewer.outline(input)
            rows = viewer.ask("kernels", input=input, by="name", order="total")["rows"]
            assert [row["name"] for row in rows] == [name]


def test_rank_9_on_device_1_has_its_lanes_and_one_duration_for_a_collective(tmp_path):
    npuprof("simulate", tmp_path, "--ranks", 10, "--layers", 1, "--steps", 1, "--framework", "pt")
    folder = next(tmp_path.glob("*/profiler_info_9.json")).parent
    with viewing(folder) as viewer:
        assert viewer.ask("inputs")[0]["rank"] == 9
        groups = viewer.outline()["groups"]
        query = "SELECT name, duration_us FROM collectives"
        rows = viewer.ask("sql", query)["rows"]
        places = [viewer.find(name)["place"] for name, _ in rows]
    assert {"name": "Ascend Hardware", "label": "NPU 1"} in groups and rows
    assert [each["end"] - each["start"] for each in places] == [nanoseconds(us) for _, us in rows]


def test_a_long_memory_table_gives_small_replies_with_its_peak(tmp_path):
    write_trace(tmp_path / "trace_view.json", [kernel("k", EPOCH_US, 200_000)])
    rows = (f"PTA,{EPOCH_US + at},{900 if at == 77_777 else at % 7},900\n" for at in range(200_000))
    heading = "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB)\n"
    (tmp_path / "memory_record.csv").write_text(heading + "".join(rows))
    with viewing(tmp_path) as viewer:
        viewer.outline()
        memory = viewer.ask("memory", from_=0, to=200_000_000, pixels=1000)
        assert len(viewer.ask("report")["html"]) < 100_000
    assert memory["peak"] == {"time": 77_777_000, "bytes": 900 << 20}
    runs = memory["series"][0]["runs"]
    assert len(runs) <= 4 * 1001 and max(runs[2::4]) == pytest.approx(900 << 20)


def test_a_long_counter_keeps_its_spike_in_a_small_reply(tmp_path):
    values = [7 if at != 31_337 else 1000 for at in range(50_000)]
    events = [
        {"ph": "C", "name": "load", "ts": str(EPOCH_US + at), "args": {"value": value}}
        for at, value in enumerate(values)
    ]
    path = write_trace(tmp_path / "trace_view.json", [kernel("k", EPOCH_US, 5), *events])
    with viewing(path) as viewer:
        outline = viewer.outline()
        (track,) = (at for at, each in enumerate(outline["tracks"]) if "load" in each["name"])
        ask = {"pixels": 100, "tracks": f"{track}:0:1"}
        (runs,) = viewer.ask("window", from_=0, to=50_000_000, **ask)["tracks"]
        (between,) = viewer.ask("window", from_=31_337_100, to=31_337_200, **ask)["tracks"]
    assert len(runs) <= 4 * 101 and set(runs[1::4]) == {7} and runs[2::4].count(1000) == 1
    assert between == [31_337_000, 1000, 1000, 1000, 1000, 7, 7, 7]


def test_a_crowded_window_is_made_coarser_and_loses_nothing(tmp_path):
    events = [
        kernel(f"{'long name ' * 20}{at}"[::-1], EPOCH_US + 3 * at, 2, stream=at % 4)
        for at in range(12_000)
    ]
    with viewing(write_trace(tmp_path / "trace_view.json", events)) as viewer:
        outline = viewer.outline()
        tracks = ",".join(f"{track_named(outline, f'Stream {at}')}:0:1" for at in range(4))
        reply = viewer.ask("window", from_=0, to=outline["span"][1], pixels=16_000, tracks=tracks)
    counts = [count for (runs,) in reply["tracks"] for count in runs[3::5]]
    assert sum(counts) == len(events) > len(counts)


def test_the_rank_used_longest_ago_makes_room(tmp_path):
    npuprof("simulate", tmp_path / "job", "--ranks", 3, "--layers", 1)
    with viewing(tmp_path / "job") as viewer:
        size = viewer.open()["needs"]
    with viewing(tmp_path / "job", "--memory", size * 5 // 2) as viewer:
        assert viewer.ask("status", input=1)["state"] == "closed"
        for input in (0, 1, 0, 2):
            viewer.outline(input)
        states = [viewer.ask("status", input=at) for at in range(3)]
        viewer.ask("outline", input=1, status=409)
    assert [each["state"] for each in states] == ["open", "closed", "open"]
    assert states[0]["used"] <= states[0]["budget"]


def test_parts_are_charged_by_their_length_and_clocks_evict_nothing(tmp_path):
    npuprof("simulate", tmp_path, "--steps", 20, "--layers", 1)
    with viewing(tmp_path) as viewer:
        size = viewer.open()["needs"]
    with viewing(tmp_path, "--memory", size // 2) as viewer:
        viewer.outline(0, "steps:2-4")
        viewer.outline(1, "time:0.01-0.08")
        assert len(viewer.ask("clocks", inputs="0,1")) == 2
        states = [viewer.ask("status", input=at) for at in range(2)]
        assert [each["state"] for each in states] == ["open", "open"]
        assert viewer.open(0, "steps:1-20")["needs"] > size // 2


def test_a_rank_beyond_the_budget_opens_in_parts(shared):
    rows = Export(shared.expected("910b-qwen")).rows("op_summary")
    with viewing(shared.capture("910b-qwen"), "--memory", "1k") as viewer:
        status = viewer.open()
        assert (status["state"], status["hasParts"], status["steps"]) == ("too-large", True, [])
        viewer.outline(part="time:0-0.06")
        part = viewer.ask("kernels", by="name", order="total")
        viewer.outline(part="all")
        viewer.ask("outline", part="time:0-0.06", status=409)
        whole = viewer.ask("kernels", by="name", order="total")
    assert 0 < part["count"] < whole["count"] == len(rows)
    assert whole["total"] == 1000 * sum(Decimal(row["Task Duration(us)"]) for row in rows)


@pytest.mark.parametrize("framework", ["", "--framework pt", "--framework ms"])
def test_a_rank_beyond_the_budget_lists_steps_that_it_then_opens(tmp_path, framework):
    npuprof("simulate", tmp_path, "--ranks", 1, "--layers", 1, "--steps", 12, *framework.split())
    with viewing(tmp_path, "--memory", "1k") as viewer:
        assert viewer.open()["steps"] == [[1, 12]]
        assert [each["id"] for each in viewer.outline(part="steps:12-12")["steps"]] == ["12"]


def test_damage_costs_one_rank_and_is_told(tmp_path):
    npuprof("simulate", tmp_path / "job", "--layers", 1)
    first, second = sorted((tmp_path / "job").glob("PROF_*"))
    tasks = next(first.glob("device_*/data/stars_soc.data*slice_0"))
    tasks.write_bytes(tasks.read_bytes()[:-7])
    for file in second.glob("*/info.json*"):
        file.write_text("{")
    with viewing(tmp_path / "job") as viewer:
        viewer.outline()
        health = viewer.ask("health")["html"]
        status = viewer.open(1)
    assert "is damaged" in health and "stars_soc.data" in health
    assert status["state"] == "failed" and second.name in status["error"]


def test_it_fails_clearly_without_input_or_port(tmp_path, job):
    shutil.copy(job / "truth.json", tmp_path)
    assert str(tmp_path) in npuprof("view", tmp_path, "--no-browser", status=1).stderr
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        result = npuprof("view", job, "--no-browser", "--port", port, status=1)
    assert f"cannot listen on port {port}: Address already in use" in result.stderr
