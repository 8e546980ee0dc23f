"""The handler, npuprof.profiler and npuprof.mstx beside each release of torch_npu and MindSpore."""

import json
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from helpers.collector_harness import BUILD, run
from helpers.harness import Export
from helpers.mock_frameworks import MINDSPORE, TORCH_NPU
from helpers.simulated_scenarios import simulate

RELEASES = (*TORCH_NPU, *MINDSPORE)
OLD_RECORDS = ("5.0.0", "6.0.rc1", "6.0.rc2", "6.0.rc3", "2.5")
OPENING = """
import ctypes, npuprof, pathlib, sys
from helpers.mock_frameworks import calls, install, made, record
def is_loaded(): return "libnpuprof_collector" in pathlib.Path("/proc/self/maps").read_text()
def has_runtime(): return hasattr(ctypes.CDLL(None), "MsprofRegisterCallback")
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    def folder(kind):
        truth = simulate(tmp_path_factory.mktemp(kind), f"--framework {kind} --ranks 1 --layers 1")
        return truth["ranks"][0]["capture"].parent

    return {kind: folder(kind) for kind in ("pt", "ms")}


@pytest.fixture
def job(recorded, tmp_path):
    def run_job(release, script, **variables):
        source = recorded["ms" if release in MINDSPORE else "pt"]
        framework = f"install({release!r}, {str(source)!r})\n" if release else ""
        text = OPENING + framework + textwrap.dedent(script)
        path = f"{BUILD / 'python'}:{Path(__file__).parent}:{tmp_path}"
        return run(sys.executable, "-c", text, cwd=tmp_path, PYTHONPATH=path, **variables)

    return run_job


def exports(parent):
    return [Export(each / "ASCEND_PROFILER_OUTPUT") for each in sorted(parent.glob("*_ascend_*"))]


def suffixes(exported):
    return {path.suffix for path in exported.files().values()} & {".csv", ".json", ".db"}


@pytest.mark.parametrize("release", RELEASES)
def test_the_handler_exports_each_cycle(release, job, tmp_path):
    said = job(release, "record(npuprof.tensorboard_trace_handler('result'))").stderr
    found = exports(tmp_path / ("data" if release == "2.5" else "result"))
    assert [bool(each.rows("kernel_details")) for each in found] == [True, True]
    assert ("reads the framework's operators only from" in said) == (release in OLD_RECORDS)
    assert ("Profiler(output_path=)" in said) == (release == "2.5")
    assert "Traceback" not in said


@pytest.mark.parametrize("release", ["6.0.rc1", "6.0.0", "master", "2.6"])
def test_the_handler_follows_the_recorded_export_type(release, job, tmp_path):
    job(release, "record(npuprof.tensorboard_trace_handler('result'), 'db')")
    assert [suffixes(each) for each in exports(tmp_path / "result")] == [{".db"}, {".db"}]


def test_an_empty_path_exports_nobody_elses_folder(job, recorded, tmp_path):
    other = shutil.copytree(recorded["pt"], tmp_path / recorded["pt"].name)
    script = """
        record(npuprof.tensorboard_trace_handler())
        record(npuprof.tensorboard_trace_handler(async_mode=True))
        with npuprof.profile(on_trace_ready=npuprof.tensorboard_trace_handler()) as recording:
            pass
        assert recording.folder is None
    """
    said = job("master", script, PROFILING_MODE="dynamic").stderr
    assert said.count("no folder, as PROFILING_MODE is set") == 5
    assert list(tmp_path.iterdir()) == [other] and not (other / "ASCEND_PROFILER_OUTPUT").exists()


def test_no_refusal_ends_the_job(job, tmp_path):
    (tmp_path / "file").touch()
    script = """
        import warnings
        warnings.simplefilter("error")
        handler = npuprof.tensorboard_trace_handler("file", use_gzip=True)
        def spoil(profiler):
            folder = pathlib.Path(profiler.prof_if.prof_path)
            if profiler.step_num == 2:
                (folder / "ASCEND_PROFILER_OUTPUT").mkdir()
                (folder / "ASCEND_PROFILER_OUTPUT/hccs.csv").write_text("a,b\\n1,2\\n")
            else:
                (folder / "FRAMEWORK/torch.op_range").write_bytes(b"damaged")
            handler(profiler)
        record(spoil)
        handler("what a later release may pass")
    """
    said = job("master", script).stderr
    refused, damaged = exports(tmp_path)
    assert list(refused.files()) == ["hccs.csv"] and damaged.rows("kernel_details")
    for words in ("torch_npu refuses file", "hccs.csv", "torch.op_range", "AttributeError"):
        assert words in said


@pytest.mark.parametrize("release", RELEASES[1:])
def test_the_frameworks_own_profiler_records(release, job, tmp_path):
    script = """
        from npuprof.profiler import *
        config = _ExperimentalConfig(profiler_level="Level1")
        with profile(schedule=schedule(wait=1, active=2, repeat=2), profile_memory=True,
                     on_trace_ready=tensorboard_trace_handler("result"), experimental_config=config,
                     custom_trace_id_callback=iter("ab").__next__) as recording:
            recording.add_metadata("model", "tiny")
            for step in range(7):
                recording.step()
        assert calls == [f"ProfilerStep#{step}" for step in (1, 2, 4, 5)], calls
        (options,) = made
        metrics = options.get("aic_metrics") or options["aicore_metrics"]
        assert "pipe" in str(metrics).lower() and "Level1" in str(options["profiler_level"])
        assert options["profile_memory"] and not is_loaded()
        print(recording.folder)
    """
    printed = job(release, script).stdout
    folders = sorted((tmp_path / "result").iterdir())
    assert printed.strip() == str(folders[1])
    saved = [json.loads((each / "profiler_metadata.json").read_text()) for each in folders]
    assert [(each["model"], each["trace_id"]) for each in saved] == [("tiny", "a"), ("tiny", "b")]
    assert all(each.rows("kernel_details") for each in exports(tmp_path / "result"))


@pytest.mark.parametrize("options", ["", "schedule=npuprof.schedule(wait=0, active=1)"])
def test_mindspore_stops_though_no_step_has_ended(options, job, tmp_path):
    script = f"npuprof.Profiler({options}).analyse(); print(*calls)"
    assert job("2.7", script).stdout.strip() == ("" if options else "finalize clear")
    (exported,) = exports(tmp_path / "data")
    assert exported.rows("kernel_details")


def test_the_monitor_records_through_the_framework(job, tmp_path):
    script = """
        monitor = npuprof.profiler.DynamicProfilerMonitor(".", "out", poll_interval=0)
        for step in range(6):
            monitor.step()
        assert calls == ["ProfilerStep#3"] and not is_loaded(), calls
    """
    request = {"start_step": 3, "stop_step": 4, "analyse": True, "export_type": "db"}
    (tmp_path / "profiler_config.json").write_text(json.dumps(request))
    job("7.0.0", script)
    assert list(map(suffixes, exports(tmp_path / "out/rank0_start3_stop4"))) == [{".db"}]


@pytest.mark.parametrize(
    ("release", "options", "complaint"),
    [
        ("5.0.0", "", "npuprof.profiler needs torch_npu 6.0.rc1"),
        ("6.0.rc1", "mstx=True", "mstx: is not an option of the installed torch_npu"),
        ("7.0.0", "host_sys=['cpu']", "host_sys: is not an option"),
        ("7.0.0", "profiler_level='Level1', aic_metrics='Memory'", "aic_metrics: the installed"),
        ("master", "aic_metrics='PipeUtilization'", "aic_metrics: needs Level1"),
        ("master", "op_attr=True", "op_attr: needs export_type db"),
        ("master", "data_process=True", "data_process: is not an option"),
        ("master", "collector='other'", "collector: 'other' is not allowed"),
        ("2.6", "record_shapes=True", "record_shapes: is not an option"),
        ("2.7", "gc_detect_threshold=0", "gc_detect_threshold: is not an option"),
    ],
)
def test_what_a_release_lacks_is_refused_by_name(release, options, complaint, job, tmp_path):
    script = f"""
        try:
            npuprof.Profiler({options})
        except npuprof.Error as error:
            print(error)
    """
    assert job(release, script).stdout.startswith(complaint) and not list(tmp_path.iterdir())


WITH_DOMAINS = "mark m None d; range_start r s d; range_end 2 d"


@pytest.mark.parametrize(
    ("release", "wanted", "lacks"),
    [
        ("6.0.rc1", "", ["mark", "range_start"]),
        ("6.0.rc2", "mark m", ["domain", "range_start"]),
        ("7.0.0", "mark m; range_start r s; range_end 2", ["domain"]),
        ("master", WITH_DOMAINS, []),
        ("2.6", "mark m None; range_start r s; range_end 2", ["domain"]),
        ("2.7", WITH_DOMAINS, []),
    ],
)
def test_marks_go_to_the_frameworks_mstx(release, wanted, lacks, job):
    script = """
        from npuprof import mstx
        mstx.mark("m", domain="d")
        mstx.range_end(mstx.range_start("r", "s", "d"))
        assert not is_loaded()
        print("; ".join(" ".join(map(str, call)) for call in calls))
    """
    result = job(release, script)
    assert result.stdout.strip() == wanted
    assert [line.split()[6].rstrip(",") for line in result.stderr.splitlines()] == lacks


def test_the_collector_gets_the_runtime_only_when_it_is_asked_for(job):
    script = """
        from npuprof import mstx, profiler
        mstx.mark("lost")
        assert not is_loaded()
        profiler.Profiler(mstx=True).stop()
        with profiler.FlightRecorder("flight"):
            assert is_loaded() and not has_runtime()
        profiler.Profiler(collector="npuprof").stop()
        assert has_runtime()
    """
    assert "No kernels" not in job(None, script).stderr


@pytest.mark.parametrize("is_preloaded", [False, True])
def test_the_collector_records_beside_a_framework_when_asked(is_preloaded, job):
    script = f"""
        with npuprof.Profiler(mstx=True, collector={None if is_preloaded else "npuprof"!r}) as ours:
            with npuprof.mstx.mstx_range("ours"):
                pass
        assert [each.name for each in npuprof.open(ours.folder).ranges()] == ["ours"]
        assert not made and not calls
    """
    library = BUILD / "lib/libnpuprof_collector.so"
    job("master", script, **({"LD_PRELOAD": library} if is_preloaded else {}))


def test_a_runtime_that_reports_elsewhere_gives_no_device_times(job, tmp_path):
    # Any library will do for the runtime.
    shutil.copy(next(BUILD.glob("lib/*arrow*.so")), tmp_path / "libruntime.so")
    script = """
        import warnings
        ctypes.CDLL("libruntime.so")
        with npuprof.profile(collector="npuprof", schedule=npuprof.schedule(wait=0, active=1)) as p:
            pass
        with warnings.catch_warnings(record=True) as caught:
            npuprof.open(p.folder)
        print(*(each.message for each in caught))
        assert not has_runtime()
    """
    result = job(None, script, LD_LIBRARY_PATH=tmp_path)
    assert result.stderr.count("No kernels are recorded") == 1
    assert "the device times of operators are N/A" in result.stdout


def test_an_installed_framework_is_imported_and_a_broken_one_is_named(job, recorded, tmp_path):
    package = tmp_path / "torch_npu.py"
    package.write_text(
        f"from helpers.mock_frameworks import *\ninstall('master', {str(recorded['pt'])!r})"
    )
    script = "npuprof.Profiler().stop(); print(len(made), has_runtime())"
    assert job(None, script).stdout == "1 False\n"
    package.write_text("raise OSError('libhccl.so is missing')")
    result = job(None, script)
    assert result.stdout == "0 False\n" and "libhccl.so is missing" in result.stderr


def test_variables_that_a_framework_serves_start_no_second_profiler(job, tmp_path):
    job("2.7", "import npuprof.profiler; assert not made", MS_PROFILER_OPTIONS='{"start": true}')
    script = """
        import types
        class Optimizer: pass
        optim = types.SimpleNamespace(Optimizer=Optimizer)
        sys.modules["torch"] = types.SimpleNamespace(optim=optim)
        import npuprof.profiler
        print("__init__" in vars(Optimizer))
    """
    for release, follows in (("6.0.rc2", "True"), ("6.0.rc3", "False")):
        assert job(release, script, PROF_CONFIG_PATH="config").stdout.strip() == follows
    for release, follows in (("6.0.0", "True"), ("7.3.0", "False")):
        assert job(release, script, MSMONITOR_USE_DAEMON=1).stdout.strip() == follows
    assert not list(tmp_path.iterdir())
