"""Exporting some steps, seconds or ranks."""

import json

import pytest
from helpers.harness import export, nanoseconds, npuprof
from helpers.simulated_scenarios import simulate

START = "Task Start Time(us)"


@pytest.fixture(scope="module", params=["eager", "graph"])
def job(request, tmp_path_factory):
    """The truth about rank 0, and its whole export."""
    folder = tmp_path_factory.mktemp("job")
    flags = f"--ranks 4 --layers 1 --steps 4 --execution {request.param}"
    truth = simulate(folder / "raw", flags)["ranks"][0]
    return truth, export(truth["capture"], folder / "whole")


def kernels(ours, start_ns=0, end_ns=2**63):
    rows = [r for r in ours.rows("op_summary") if start_ns <= nanoseconds(r[START]) <= end_ns]
    return [(row["Op Name"], row[START], row["Task Duration(us)"]) for row in rows]


@pytest.mark.parametrize(("typed", "first", "last"), [("2", 2, 2), ("2-3", 2, 3), (" 3 - ", 3, 4)])
def test_steps_keep_what_starts_in_them(typed, first, last, job, out):
    truth, whole = job
    ours = export(truth["capture"], out, "--steps", typed, "--format", "csv,json,db,perfetto")
    ours.assert_well_formed()
    wanted = kernels(whole, truth["steps"][first - 1][0], truth["steps"][last - 1][1])
    assert kernels(ours) == wanted and len(wanted) * 4 == len(kernels(whole)) * (last - first + 1)
    assert ours.column("step_trace", "Iteration ID") == [str(n) for n in range(first, last + 1)]


def test_a_selection_refers_to_nothing_that_it_left_out(job, out):
    ours = export(job[0]["capture"], out, "--steps", "3")
    for table, column, other in (
        ("COMPUTE_TASK_INFO", "globalTaskId", "TASK"),
        ("COMMUNICATION_TASK_INFO", "globalTaskId", "TASK"),
        ("COMMUNICATION_TASK_INFO", "opId", "COMMUNICATION_OP"),
        ("COMMUNICATION_OP", "connectionId", "CANN_API"),
    ):
        known = f"{column} IN (SELECT {column} FROM {other})"
        assert ours.query(f"SELECT DISTINCT {known} FROM {table}") == [(1,)], table
    calls = """SELECT task.startNs, call.startNs FROM TASK task
               JOIN CANN_API call USING (connectionId)
               JOIN COMPUTE_TASK_INFO USING (globalTaskId)"""
    assert set() < set(ours.query(calls)) < set(job[1].query(calls))


def test_time_counts_seconds_from_the_start(job, out):
    truth, whole = job
    ((start_ns,),) = whole.query("SELECT startTimeNs FROM SESSION_TIME_INFO")
    wanted = kernels(whole, start_ns + 30_000_000, start_ns + 50_500_000)
    assert kernels(export(truth["capture"], out, "--time", "0.03-0.0505")) == wanted != []


def test_check_lists_what_can_be_selected(job):
    capture = job[0]["capture"]
    (model,) = json.loads(npuprof("check", capture, "--json").stdout)["captures"][0]["devices"][0][
        "models"
    ]
    assert (model["first_iteration"], model["last_iteration"], model["iterations"]) == (1, 4, 4)
    assert f"model {model['id']} (" in npuprof("check", capture).stdout


def test_each_row_of_a_model_names_its_iteration(tmp_path, out):
    capture = simulate(tmp_path / "raw", "--layers 1 --execution graph")["ranks"][0]["capture"]
    flags = ("--model-id", 1, "--iteration-id", 2, "--iteration-count", 9)
    ours = export(capture, out, *flags)
    products = [row for row in ours.rows("op_summary") if row["OP Type"] == "MatMulV2"]
    shares = [float(r["aicore_time(us)"]) / float(r["Task Duration(us)"]) for r in products]
    assert {round(share, 2) for share in shares} == {0.92}
    iterations = ours.column("op_summary", "Infer ID")
    assert iterations == ["2"] * (len(iterations) // 2) + ["3"] * (len(iterations) // 2) != []
    starts = [(row["stream_id"], row["task_start(us)"]) for row in ours.rows("task_time")]
    slices = [event for event in ours.events() if "Task Id" in event.get("args", {})]
    on_tracks = [(event["tid"], event["name"], event["ts"]) for event in slices]
    assert len(set(starts)) == len(starts) and len(set(on_tracks)) == len(on_tracks) > 0


def test_a_step_that_is_not_there_is_an_error(job, out):
    ours = export(job[0]["capture"], out, "--steps", "9", status=1)
    assert "it has 1 to 4 " in ours.stderr and ours.files() == {}


def test_ranks_choose_captures(job, out):
    export(job[0]["capture"].parent, out, "--ranks", "0,2-", "--only", "op_statistic")
    assert sorted(path.name[:11] for path in out.iterdir()) == [f"PROF_00000{n}" for n in (1, 3, 4)]


def test_the_framework_has_the_last_word_on_the_rank(capture, out):
    (capture.parent / "profiler_info_12.json").write_text("{}")
    assert "op_summary.csv" in export(capture, out, "--ranks", "12").files()
    assert "captures have 12" in export(capture, out, "--ranks", "0", status=2).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--steps 3-2",
        "--steps two",
        "--time 1",
        "--time nan-",
        "--time 0-1e30",
        "--steps 1 --time 0-1",
        "--model-id 1",
        "--iteration-id 1",
        "--iteration-count 2",
        "--ranks x",
    ],
)
def test_a_selection_that_cannot_be_read_is_wrong_usage(flags, capture, out):
    assert flags.split()[0] in export(capture, out, *flags.split(), status=2).stderr


LONG_JOBS = {
    "eager": ("", True),
    "level 0": ("--level 0", True),
    "950": ("--chip 950", True),
    "pipeline": ("--ranks 4 --pipeline-parallel 2", True),
    # A collective waits for longer than the margin, and the host runs as far ahead.
    "waiting": ("--stall-rank 1 --stall-us 2500000", None),
    "graph": ("--execution graph", False),
    "replay": ("--execution replay", False),
    "driven": ("--collectives aicpu", False),
    "l2 cache": ("--all-sources", False),
}


@pytest.mark.parametrize("kind", LONG_JOBS)
def test_a_part_far_from_both_ends_is_as_in_the_whole(kind, tmp_path, out):
    flags, skips_start = LONG_JOBS[kind]
    steps = 8 if kind == "waiting" else 240
    truth = simulate(tmp_path / "raw", f"--layers 1 --steps {steps} {flags}")["ranks"][0]
    whole = export(truth["capture"], tmp_path / "whole", "--format", "csv,db")
    origin_ns, end_ns = whole.query("SELECT * FROM SESSION_TIME_INFO")[0]
    starts = sorted(map(nanoseconds, whole.column("op_summary", START)))
    first_ns, last_ns = (
        starts[len(starts) * step // steps] for step in (steps // 2, steps // 2 + 2)
    )
    assert min(first_ns - origin_ns, end_ns - last_ns) > 1e9
    seconds = "-".join(f"{(ns - origin_ns) / 1e9:.9f}" for ns in (first_ns, last_ns))
    ours = export(truth["capture"], out, "--time", seconds)

    def described(rows):
        chosen = [row for row in rows if first_ns <= nanoseconds(row[START]) < last_ns]
        return [row | {"Task Wait Time(us)": None} for row in chosen]

    assert described(ours.rows("op_summary")) == described(whole.rows("op_summary")) != []
    assert "note" not in ours.stderr
    collectives = f"""SELECT name.value, op.startNs, op.endNs, count(*), sum(size)
        FROM COMMUNICATION_OP op JOIN COMMUNICATION_TASK_INFO USING (opId)
        JOIN STRING_IDS name ON name.id = op.opName
        WHERE op.startNs BETWEEN {first_ns} AND {last_ns - 1} GROUP BY opId ORDER BY 2"""
    assert ours.query(collectives) == whole.query(collectives)
    # The database's task ids count the launches that were kept.
    first_id = f"SELECT min(globalTaskId) FROM TASK WHERE startNs BETWEEN {first_ns} AND {last_ns}"
    assert skips_start in (None, ours.query(first_id) < whole.query(first_id))


def test_damage_far_from_the_chosen_steps_is_still_reported(tmp_path, out):
    capture = simulate(tmp_path / "raw", "--layers 1 --steps 240")["ranks"][0]["capture"]
    (first_slice,) = capture.glob("device_0/data/stars_soc.data.0.slice_0")
    with first_slice.open("r+b") as file:
        file.write(bytes(640))
    assert "stars_soc.data" in export(capture, out, "--steps", "200", status=3).stderr
