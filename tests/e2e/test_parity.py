"""Raw data and each form of its export give the same answers, or the export says what it lacks."""

from functools import cache

import pytest
from helpers.asking import ask
from helpers.harness import export
from helpers.simulated_scenarios import simulate
from helpers.viewer import viewing

FRAMEWORKS = {"none": "", "torch": "--framework pt", "mindspore": "--framework ms"}
FORMATS = {"default": "csv,json,db", "database": "db", "text": "csv,json"}
# All else has to agree.
LACKS = {
    ("none", "database"): {"steps", "tracks"},
    ("torch", "database"): {"tracks"},
    ("mindspore", "database"): {"operators", "steps", "memory", "tracks"},
}
# The vendor's files round times, and give the units' shares with three decimals.
NEAR = {"ns": 500, "us": 0.01, "share": 0.001}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    @cache
    def folder(framework, form):
        path = tmp_path_factory.mktemp(f"{framework}-{form}")
        if form != "raw":
            return export(folder(framework, "raw"), path, "--format", FORMATS[form]).folder
        job = "--ranks 4 --ranks-per-host 2 --layers 2 --steps 4 --slow-rank 3 --system"
        simulate(path, f"{job} --clock-skew-us 5000 {FRAMEWORKS[framework]}")
        return path

    return folder


@pytest.fixture(params=[(each, form) for each in FRAMEWORKS for form in FORMATS], ids="-".join)
def pair(request, folders):
    """The raw data, its export, and what that export may lack."""
    framework, form = request.param
    return folders(framework, "raw"), folders(framework, form), LACKS.get(request.param, set())


def assert_agree(raw, exported, where=""):
    if isinstance(raw, dict):
        assert raw.keys() == exported.keys(), where
        for key in raw.keys() - {"path"}:
            assert_agree(raw[key], exported[key], f"{where}.{key}")
    elif isinstance(raw, list):
        assert len(raw) == len(exported), where
        for one, other in zip(raw, exported, strict=True):
            assert_agree(one, other, where)
    elif isinstance(raw, int) and where.endswith("_ns"):
        assert exported is not None and abs(raw - exported) <= NEAR["ns"], where
    elif isinstance(raw, float):
        assert exported == pytest.approx(raw, rel=1e-3, abs=NEAR.get(where.split("_")[-1])), where
    else:
        assert raw == exported, where


def without(keys, items):
    return [{key: value for key, value in item.items() if key not in keys} for item in items]


def test_an_export_says_what_it_lacks(pair):
    raw, exported, lacks = pair
    assert {tuple(rank["lacks"]) for rank in ask("report", raw)["ranks"]} == {()}
    assert [set(rank["lacks"]) for rank in ask("report", exported)["ranks"]] == [lacks] * 4
    assert [set(each["lacks"]) for each in ask("check", exported)["exports"]] == [lacks] * 4


def test_runs_ranks_and_hosts_agree(pair):
    raw, exported = (ask("check", folder)["runs"] for folder in pair[:2])
    for (run,) in (raw, exported):
        run["recordings"] = without({"form"}, run["recordings"])
    assert_agree(raw, exported)
    assert raw[0]["ranks"] == [0, 1, 2, 3]
    assert len({each["host_name"] for each in raw[0]["recordings"]}) == 2


@pytest.mark.parametrize("table", ["kernels", "collectives", "steps", "calls", "operators"])
@pytest.mark.parametrize("selection", ["", "--steps 2-3"])
def test_tables_agree(table, selection, pair):
    *folders, lacks = pair
    query = f"SELECT * FROM {table}"
    if table == "operators" and "operators" in lacks:
        query += " WHERE kind = 'mark'"
    if table in ("calls", "operators"):
        query += " ORDER BY start_ns, duration_us DESC, name"
    raw, exported = (ask("sql", folder, query, *selection.split()) for folder in folders)
    assert raw
    if selection and table in ("calls", "operators"):
        # Each form may keep a few more at the part's two ends.
        steps = ask("sql", folders[0], "SELECT * FROM steps WHERE name = '3'")
        starts = {step["rank"]: step["start_ns"] for step in steps}
        raw, exported = (
            [row for row in rows if abs(row["start_ns"] - starts[row["rank"]]) < 5_000_000]
            for rows in (raw, exported)
        )
    ignored = {"operator"} if "operators" in lacks else set()
    if selection and table == "collectives":
        # A part of raw data numbers its collectives from the first that it keeps.
        ignored.add("name")
    assert_agree(without(ignored, raw), without(ignored, exported), table)


def test_operators_have_shapes_and_stacks(folders):
    query = "SELECT * FROM operators WHERE name = 'aten::mm' LIMIT 1"
    for form in ("raw", *FORMATS):
        row = ask("sql", folders("torch", form), query)[0]
        assert row["input_shapes"][0].isdigit() and row["input_types"][0].isalpha(), form
        assert "train.py" in row["stack"], form
        counts = ask(
            "sql", folders("torch", form), "SELECT count(*) n FROM operators WHERE kind = 'gc'"
        )
        assert [each["n"] for each in counts] == [4] * 4, form


def test_reports_agree(pair):
    *folders, lacks = pair
    ignored = {"lacks", "caveats"} | ({"step_origin"} if "steps" in lacks else set())
    ignored |= {"memory"} if "memory" in lacks else set()
    raw, exported = (without(ignored, ask("report", folder)["ranks"]) for folder in folders)
    assert all(rank["findings"] for rank in raw)
    for rank in raw if "memory" in lacks else ():
        rank["findings"] = [each for each in rank["findings"] if each["bytes"] is None]
    for rank in raw + exported if "steps" in lacks else ():
        rank["steps"] = without(
            {"inferred", "host_duration_us", "before_first_kernel_us"}, rank["steps"]
        )
    # Only operators tell when the host began the first step, and the replay starts there.
    for rank in raw + exported if "operators" in lacks else ():
        rank["findings"] = [each["kind"] for each in rank["findings"]]
        for key in (
            "recorded_step_us",
            "replayed_step_us",
            "before_first_kernel_us_by_cause",
            "plan",
            "gaps",
            "modules",
        ):
            del rank[key]
    assert_agree(raw, exported)


def test_clusters_agree(pair):
    raw, exported = (ask("cluster", folder) for folder in pair[:2])
    assert raw["slow_ranks"] == [3] and raw["links"]
    assert_agree(raw, exported)


def tracks_of(folder):
    with viewing(folder) as viewer:
        outline = viewer.outline()
    groups = [(group["name"], group["label"]) for group in outline["groups"]]
    # The vendor's timeline has the device's marks on their streams, and splits a link's counter
    # into its values.
    return {
        (groups[each["group"]], each["name"].split(": ")[0])
        for each in outline["tracks"]
        if groups[each["group"]][0] != "Device Marks"
    }


def test_tracks_agree(pair):
    *folders, lacks = pair
    raw, exported = map(tracks_of, folders)
    assert len(raw) > 50
    if "tracks" not in lacks:
        assert raw == exported
        return
    # A database does not know the process's name, which the layer of marks has.
    raw, exported = (
        {"Marks" if name in ("simulated", "python3") else name for (name, _), _ in tracks}
        for tracks in (raw, exported)
    )
    assert exported == raw - ({"MindSpore"} if "operators" in lacks else set())
