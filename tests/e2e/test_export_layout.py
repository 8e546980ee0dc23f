"""What -o writes is a recording of its own, for npuprof and for the vendor's tools.

The places are those where msprof-analyze looks, in its cluster_data_preprocess package and in its
advisor's profiling_data_version_config.yaml.
"""

import json

import pytest
from helpers.asking import ask
from helpers.harness import FRAMEWORK_OUTPUT, MANIFEST, Export, export, npuprof, plain_name
from helpers.simulated_scenarios import simulate


def places(folder):
    return {
        str(path.parent.relative_to(folder) / plain_name(path))
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.mark.parametrize("framework", ["--framework pt", "--framework ms", ""])
def test_text_exports_of_two_hosts_keep_their_ranks(framework, tmp_path, out):
    simulate(tmp_path / "job", f"{framework} --ranks 16 --slow-rank 13 --layers 1")
    export(tmp_path / "job", out, "--format", "csv,json")
    raw, exported = (
        json.loads(npuprof("cluster", path, "--json").stdout) for path in (tmp_path / "job", out)
    )
    assert exported["slow_ranks"] == raw["slow_ranks"] == [13]
    machines = [[(r["rank"], r["host"]) for r in each["ranks"]] for each in (raw, exported)]
    assert machines[0] == machines[1]
    assert len(machines[1]) == 16 and len({host for _, host in machines[1]}) == 2


@pytest.mark.parametrize("framework", ["pt", "ms"])
def test_a_frameworks_export_has_its_metadata_above_its_results(framework, tmp_path, out):
    capture = simulate(tmp_path / "job", f"--framework {framework} --layers 1")["ranks"][1][
        "capture"
    ]
    export(capture.parent, out)
    copies = ["profiler_info_1.json", *(["profiler_metadata.json"] if framework == "pt" else [])]
    copies += [f"{capture.name}/host/info.json", f"{capture.name}/device_1/info.json.1"]
    for name in copies:
        assert (out / name).read_bytes() == (capture.parent / name).read_bytes()
    assert f"{FRAMEWORK_OUTPUT}/kernel_details.csv" in places(out)
    assert ask("check", out)["captures"] == []


def test_a_folder_with_a_captures_name_gets_msprofs_layout(tmp_path, out):
    capture = simulate(tmp_path / "job", "--layers 1")["ranks"][1]["capture"]
    export(tmp_path / "job", out)
    assert places(out / capture.name) >= {
        "msprof.db",
        "device_1/info.json.1",
        "mindstudio_profiler_output/op_summary.csv",
        "mindstudio_profiler_output/msprof.json",
        "analyze/communication.json",
        "analyze/communication_analyzer.db",
    }
    assert places(export(capture, tmp_path / "PROF_mine").folder) == places(out / capture.name)


def test_any_other_folder_gets_a_captures_files_side_by_side(tmp_path, out):
    capture = simulate(tmp_path / "job", "--ranks 16 --layers 1")["ranks"][13]["capture"]
    export(capture, out, "--format", "csv")
    assert places(out) == {*Export(out).files(), MANIFEST, "info.json.5"}
    (rank,) = json.loads(npuprof("report", out, "--json").stdout)["ranks"]
    assert (rank["rank"], rank["device"]) == (13, 5)
