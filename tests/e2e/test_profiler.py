"""npuprof.profiler. Each job is a process of its own, as a process has one collector."""

import gzip
import json
import re
import sys
import textwrap

import pytest
from helpers.collector_harness import (
    BUILD,
    marks,
    messages,
    only_capture,
    replay_variables,
    run,
    source_bytes,
)
from helpers.harness import Export, export

IMPORTS = "from npuprof.profiler import *\nimport json, pathlib, sys, time, types\n"
MOCK_MINDSPORE = """
jit = types.SimpleNamespace(get_jit_config=lambda: {"jit_level": "O1"})
jit.get_context = {"device_target": "CPU"}.get
handlers = types.SimpleNamespace(tensorboard_trace_handler=lambda **named: None)
sys.modules.update({"mindspore": jit, "mindspore.context": jit, "mindspore.profiler": handlers})
"""


@pytest.fixture
def job(tmp_path):
    def run_job(*parts, **variables):
        script = IMPORTS + "\n".join(map(textwrap.dedent, parts))
        path = f"{BUILD / 'python'}:{tmp_path}"
        return run(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=path, **variables)

    return run_job


def results(folder):
    return Export(folder / "ASCEND_PROFILER_OUTPUT")


def steps(folder):
    events = results(folder).events("trace_view.json")
    names = {each["name"] for each in events if "ProfilerStep#" in each["name"]}
    return sorted({int(name.rpartition("#")[2]) for name in names})


def test_the_schedule_is_pytorchs(job):
    job("""
        import itertools, torch
        cases = itertools.product((0, 2), (1, 2), (1, 3), (0, 2), (0, 3))
        for wait, warmup, active, repeat, skip in cases:
            named = dict(wait=wait, warmup=warmup, active=active, repeat=repeat, skip_first=skip)
            ours, theirs = schedule(**named), torch.profiler.schedule(**named)
            assert all(ours(step).name == theirs(step).name for step in range(30)), named
        eager = schedule(wait=2, active=1, skip_first=1, skip_first_wait=1)
        assert [eager(step).value for step in range(5)] == [0, 3, 0, 0, 3]
    """)


def test_each_cycle_gives_a_folder(job, tmp_path):
    job("""
        config = _ExperimentalConfig(mstx=True, mstx_domain_exclude=["quiet"])
        handler = tensorboard_trace_handler("result", worker_name="worker")
        with profile(schedule=schedule(wait=1, active=2, repeat=2), on_trace_ready=handler,
                     experimental_config=config) as recording:
            for step in range(8):
                assert mstx.range_push(f"outer {step}") == 0 and mstx.range_push("inner") == 1
                mstx.mark("unwanted", domain="quiet")
                assert [mstx.range_pop() for _ in range(3)] == [1, 0, -1]
                recording.step()
        recording.export_chrome_trace("trace.json")
        recording.export_chrome_trace("trace.json.gz")
    """)
    gzipped = (tmp_path / "trace.json.gz").read_bytes()
    assert gzip.decompress(gzipped) == (tmp_path / "trace.json").read_bytes()
    first, second = sorted(tmp_path.glob("result/worker_*_ascend_pt"))
    assert (steps(first), steps(second)) == ([1, 2], [4, 5])
    assert messages(export(only_capture(first), tmp_path / "out")) == [
        text for step in (1, 2) for text in (f"ProfilerStep#{step}", f"outer {step}", "inner")
    ]
    assert "outer 5" in (tmp_path / "trace.json").read_text()


def test_mindspores_form_and_its_saved_options(job, tmp_path):
    job(
        MOCK_MINDSPORE,
        """
        recording = Profiler(
            profiler_level=ProfilerLevel.Level1, mstx=True, data_simplification=False,
            host_sys=[HostSystem.MEM], schedule=schedule(wait=1, active=2, repeat=1))
        for step in range(4):
            with mstx.annotate("work"):
                time.sleep(0.05)
            recording.step()
        recording.stop()
        analyse("data")
    """,
        RANK_ID=5,
    )
    (folder,) = tmp_path.glob("data/*_ascend_ms")
    info = json.loads((folder / "profiler_info_5.json").read_text())
    saved = info["profiler_parameters"]
    assert (info["jit_level"], saved["host_sys"], saved["record_shapes"]) == ("O1", ["mem"], False)
    assert steps(folder) == [1, 2]
    spans = [
        each
        for each in results(folder).events("trace_view.json")
        if "ProfilerStep#" in each["name"]
    ]
    assert all(50_000 <= float(each["dur"]) < 450_000 for each in spans)
    # That data_simplification was off is known only from the saved options.
    assert Export(only_capture(folder) / "mindstudio_profiler_output").rows("host_mem_usage")


# It writes what MindSpore's back end does: a record of shapes, and a range as it stops.
MOCK_BACKEND = """
from unittest import mock
from npuprof.profiler import collector, records
native = sys.modules["mindspore._c_expression"] = mock.Mock()
native.Profiler.get_instance = lambda name: getattr(native, name)
jit.get_context = {"device_target": "Ascend", "device_id": 2}.get

def write_files():
    options = json.loads(native.Ascend.init.call_args.args[2])
    folder, now = pathlib.Path(options["framework_path"]), collector.library().MsprofSysCycleTime()
    (folder / "mindspore.op_range").write_bytes(records.mindspore_range((now - 9, now), 1, "own"))
    if options["record_shapes"]:
        shapes = records._record(3, b"", {0: "MatMul", 1: "2,3;3,4", 2: "Float32;Float32"})
        (folder / "mindspore.record_shapes").write_bytes(shapes)
native.Ascend.stop.side_effect = write_files
"""


def test_mindspores_own_recorder_gives_its_ranges_and_shapes(job, tmp_path):
    printed = job(
        MOCK_MINDSPORE,
        MOCK_BACKEND,
        """
        with profile(record_shapes=True, with_stack=True, schedule=schedule(wait=0, active=1),
                     collector="npuprof", on_trace_ready=tensorboard_trace_handler("data")):
            pass
        print(*(call[0] for call in native.mock_calls))
        print(native.Ascend.init.call_args.args[2])
    """,
        RANK_ID=5,
    ).stdout
    calls, options = printed.splitlines()[-2:]
    order = (
        "Ascend.init .*enable_mi .*Ascend.start Ascend.stop .*disable_mi CPU.stop Ascend.finalize"
    )
    assert re.fullmatch(order, calls)
    wanted = {"with_stack": True, "npu_trace": False, "rank_id": 5, "device_id": 2}
    assert wanted.items() <= json.loads(options).items()
    (folder,) = tmp_path.glob("data/*_ascend_ms")
    assert results(folder).column("operator_details", "Name") == ["MatMul"]
    assert steps(folder) == [0]
    assert any("own" in each["name"] for each in results(folder).events("trace_view.json"))


def test_a_recorder_of_mindspores_that_fails_costs_only_its_own_part(job, tmp_path):
    result = job(
        MOCK_MINDSPORE,
        MOCK_BACKEND,
        """
        import npuprof
        native.Ascend.start.side_effect = RuntimeError("too new")
        try:
            Profiler(record_shapes=True, output_path="refused", collector="npuprof")
        except npuprof.OptionError as error:
            print(error)
        native.Ascend.finalize.assert_called_once()
        with Profiler(mstx=True):
            mstx.mark("kept")
    """,
    )
    assert result.stdout == "record_shapes: MindSpore's recorder does not start: too new\n"
    assert "its own ranges are not recorded" in result.stderr
    (folder,) = tmp_path.glob("data/*_ascend_ms")
    assert messages(export(only_capture(folder), tmp_path / "out")) == ["kept"]


def test_a_child_threads_operators_join_the_cycle(job, tmp_path):
    result = job("""
        import threading, torch
        def work():
            profile.enable_profiler_in_child_thread(record_shapes=True, with_flops=True)
            with mstx.mstx_range("child"):
                time.sleep(0.01)
                torch.ones(5, 3).mm(torch.ones(3, 2))
                time.sleep(0.01)
            profile.disable_profiler_in_child_thread()
            print(threading.get_native_id())
        def run_child():
            child = threading.Thread(target=work)
            child.start()
            child.join()
        with profile(on_trace_ready=tensorboard_trace_handler("result"), record_shapes=True,
                     experimental_config=_ExperimentalConfig(mstx=True),
                     custom_trace_id_callback=lambda: "mine") as recording:
            run_child()
            torch.ones(2).relu()
        assert recording.get_trace_id() == "mine"
        run_child()
    """)
    assert result.stderr.count("A thread's operators are dropped") == 1
    (folder,) = tmp_path.glob("result/*")
    assert json.loads((folder / "profiler_metadata.json").read_text()) == {"trace_id": "mine"}
    events = {each["name"]: each for each in results(folder).events("trace_view.json")}
    product, around = events["aten::mm"], events["child"]
    assert product["tid"] == int(result.stdout.split()[0]) != events["aten::relu"]["tid"]
    assert product["args"]["flops"] == str(2 * 5 * 3 * 2)
    assert 0 < float(product["ts"]) - float(around["ts"]) < float(around["dur"])
    (row,) = [row for row in results(folder).rows("operator_details") if row["Name"] == "aten::mm"]
    assert re.sub(r"\s", "", row["Input Shapes"]) == "5,3;3,2"


def test_the_memory_timeline_is_pytorchs_where_it_has_one(job):
    job("""
        import gzip, npuprof, torch
        model = torch.nn.Linear(256, 64, bias=False)
        with profile(record_shapes=True, profile_memory=True, with_stack=True) as recording:
            model(torch.ones(8, 256)).sum().backward()
        try:
            recording.export_memory_timeline("memory.json.gz")
        except npuprof.OptionError as error:
            assert torch.__version__ < "2.1" and "needs PyTorch 2.1" in str(error), error
        else:
            times, sizes = json.load(gzip.open("memory.json.gz"))
            parameters, gradients = sizes[-1][1], sizes[-1][6]
            assert times == sorted(times) and parameters == gradients == 256 * 64 * 4, sizes
    """)


def test_calls_that_cannot_act_are_refused_by_name(job):
    job("""
        import npuprof, torch
        recording = Profiler(start_profile=False, record_shapes=True)
        for name, call in {
            "op_analyse": lambda: recording.op_analyse("Add"),
            "export_memory_timeline": lambda: recording.export_memory_timeline("memory.json"),
            "with_stack": lambda: profile.enable_profiler_in_child_thread(with_stack=True),
            "disable_profiler_in_child_thread": profile.disable_profiler_in_child_thread,
            "custom_trace_id_callback": profile(custom_trace_id_callback=lambda: 7).start,
        }.items():
            try:
                call()
            except npuprof.Error as error:
                assert str(error).startswith(name + ":"), error
            else:
                raise AssertionError(name)
    """)


def test_options_reach_the_driver(job, shared, tmp_path):
    source = shared.capture("910b-l2cache") / "device_0/data/l2_cache.data.0.slice_0"
    more = dict.fromkeys((f"channel/{id}" for id in (1, 3, 4, 47)), source)
    variables = replay_variables(shared.capture("910b-level1"), tmp_path / "facts", more)
    printed = job(
        """
        from npuprof.profiler.collector import library
        library().MsprofNotifySetDevice(0, 0, True)
        Profiler(profiler_level="Level1", aic_metrics=AiCMetrics.L2Cache, l2_cache=True,
                 hbm_ddr=True, pcie=True, sys_io=True).stop()
    """,
        **variables,
    ).stdout
    channels = {int(line.split()[1]): line for line in printed.splitlines()}
    assert channels.keys() == {1, 3, 4, 44, 47, 50, 53, 132}
    assert "6 5020500 5060504 50a0508 0" in channels[53]
    assert channels[47].endswith("settings 8 f6 fb fc bf 90 91 9c 9d")


def test_what_cannot_act_is_refused_by_name(job, tmp_path):
    job(
        MOCK_MINDSPORE,
        """
        import npuprof
        assert npuprof.profile is profile
        for name, value, others in [
            ("record_op_args", True, {}), ("data_process", True, {}),
            ("parallel_strategy", True, {}),
            ("record_shapes", True, {}), ("with_stack", True, {}), ("gc_detect_threshold", 1, {}),
            ("activities", ["GPU"], {}), ("host_sys", ["numa"], {}), ("host_sys", ["osrt"], {}),
            ("profiler_level", 7, {}), ("mstx", "yes", {}), ("export_type", ["xml"], {}),
            ("mstx_domain_include", ["a"], {}), ("no_such", 1, {}), ("schedule", 3, {}),
            ("mstx_domain_exclude", ["a"], {"mstx": True, "mstx_domain_include": ["b"]}),
            ("l2_cache", True, {"activities": ["CPU"]}), ("use_cuda", True, {}),
        ]:
            try:
                Profiler(**{name: value}, **others)
            except npuprof.OptionError as error:
                assert str(error).startswith(name + ":"), error
            else:
                raise AssertionError(name)
    """,
    )
    assert not list(tmp_path.iterdir())


def test_the_environment_starts_a_recording(job, tmp_path):
    options = {"start": True, "output_path": "run", "mstx": True, "data_simplification": False}
    job("mstx.mark('unasked')", MS_PROFILER_OPTIONS=json.dumps(options))
    (folder,) = tmp_path.glob("run/*_ascend_ms")
    assert messages(Export(only_capture(folder))) == ["unasked"]


def test_a_changed_file_starts_a_capture_and_a_wrong_one_is_logged(job, tmp_path):
    result = job(
        """
        monitor = DynamicProfilerMonitor("config", "out", poll_interval=0)
        changes = {
            2: '{"start_step": 4, "stop_step": 5, "analyse": true, "mstx": true}',
            7: '{"start_step": 8, "with_magic": true}',
            9: '{"start_step": 3}',
            10: '{"start_step',
            11: '{"start_step": 12, "is_rank": true, "rank_list": [1]}',
            13: '{"start_step": -1, "warmup": 1, "active": 2, "analyse": true,'
                '"metadata": {"a": 1}}',
        }
        for step in range(1, 18):
            if step in changes:
                pathlib.Path("config/profiler_config.json").write_text(changes[step])
            monitor.step()
            mstx.mark(str(step))
    """,
        RANK=2,
    )
    late, early = sorted(tmp_path.glob("out/*/*"))
    assert (early.parent.name, steps(early)) == ("rank2_start4_stop5", [4, 5])
    assert (late.parent.name, steps(late)) == ("rank2_start13_stop15", [14, 15])
    assert [
        text for text in messages(export(only_capture(early), tmp_path / "o")) if text.isdigit()
    ] == ["4", "5"]
    assert json.loads((late / "profiler_metadata.json").read_text()) == {"a": 1}
    for complaint in ("with_magic: is not an option", "start_step: 3 has passed", "Unterminated"):
        assert complaint in result.stderr


# In the words of msMonitor's `dyno nputrace`.
DAEMON_MESSAGE = """
ACTIVITIES_LOG_FILE=traces
PROFILE_START_ITERATION=0
PROFILE_START_STEP=3
ACTIVITIES_ITERATIONS=2
PROFILE_RECORD_SHAPES=true
PROFILE_PROFILE_MEMORY=false
PROFILE_WITH_STACK=false
PROFILE_WITH_FLOPS=false
PROFILE_WITH_MODULES=false
PROFILE_ACTIVITIES=CPU,NPU
PROFILE_ANALYSE=true
PROFILE_ASYNC_MODE=false
PROFILE_PROFILER_LEVEL=Level0
PROFILE_AIC_METRICS=AiCoreNone
PROFILE_L2_CACHE=false
PROFILE_OP_ATTR=false
PROFILE_MSTX=false
PROFILE_GC_DETECT_THRESHOLD=None
PROFILE_DATA_SIMPLIFICATION=true
PROFILE_EXPORT_TYPE=Text
PROFILE_HOST_SYS=None
PROFILE_SYS_IO=false
PROFILE_SYS_INTERCONNECTION=false
PROFILE_MSTX_DOMAIN_INCLUDE=None
PROFILE_MSTX_DOMAIN_EXCLUDE=None
"""
MOCK_CLIENT = f"""
import threading
is_delivered = threading.Event()
class PyDynamicMonitorProxy:
    messages = [{DAEMON_MESSAGE!r}]
    def init_dyno(self, rank): return True
    def finalize_dyno(self): print("finalized")
    def poll_dyno(self):
        return self.messages.pop() if self.messages else is_delivered.set()
"""


def test_the_daemon_starts_a_capture_in_an_unchanged_pytorch_job(job, tmp_path):
    (tmp_path / "IPCMonitor.py").write_text(MOCK_CLIENT)
    result = job(
        """
        import IPCMonitor, torch
        weight = torch.ones(3, requires_grad=True)
        optimizer = torch.optim.SGD([weight], lr=0.1)
        assert IPCMonitor.is_delivered.wait(30)
        for step in range(7):
            torch.ones(step + 1, 3).mv(weight).sum().backward()
            optimizer.step()
    """,
        MSMONITOR_USE_DAEMON=1,
    )
    (folder,) = tmp_path.glob("traces/rank0_start3_stop4/*_ascend_pt")
    rows = results(folder).rows("operator_details")
    assert {row["Input Shapes"][:2] for row in rows if row["Name"] == "aten::sum"} == {"4;", "5;"}
    assert steps(folder) == [3, 4] and "finalized" in result.stdout


def test_the_flight_recorder_dumps_after_a_slow_step_and_on_a_call(job, tmp_path):
    printed = job("""
        with FlightRecorder("run", seconds=5, slow_step_ms=300) as recorder:
            for pause in (0, 0.35, 0):
                with mstx.mstx_range(f"step of {pause}"):
                    time.sleep(pause)
                recorder.step()
            while not list(pathlib.Path("run").glob("*/host/end_info")):
                time.sleep(0.01)
            mstx.mark("later")
            print(recorder.dump())
    """).stdout
    slow, called = sorted(tmp_path.glob("run/PROF_*"))
    assert printed.strip() == str(called)
    found = marks(export(slow, tmp_path / "slow"))
    assert found[1][0] == "step of 0.35" and "later" not in [mark[0] for mark in found]
    assert messages(export(called, tmp_path / "called"))[-1] == "later"


UNCHANGED_JOB = """
import torch
weight = torch.ones(3, requires_grad=True)
optimizer = torch.optim.Adam([weight])
for batch in torch.utils.data.DataLoader(torch.ones(12, 3), batch_size=2, num_workers=1):
    batch.mv(weight).sum().backward()
    optimizer.step()
"""


def test_a_script_with_forked_workers_is_recorded_without_an_edit(tmp_path):
    (tmp_path / "train.py").write_text(UNCHANGED_JOB)
    request = {"start_step": 2, "active": 2, "analyse": True, "prof_dir": "out"}
    (tmp_path / "profiler_config.json").write_text(json.dumps(request))
    command = (sys.executable, "-m", "npuprof.profiler", "train.py")
    run(*command, cwd=tmp_path, PYTHONPATH=BUILD / "python", PROF_CONFIG_PATH=".")
    (folder,) = tmp_path.glob("out/rank0_start2_stop3/*")
    assert results(folder).column("operator_details", "Name").count("MvBackward0") == 2


def test_a_dump_has_the_devices_data(job, shared, tmp_path):
    real = shared.capture("910b-level1")
    # The replay needs two rounds of the writer to serve it all.
    script = """
        from npuprof.profiler.collector import library
        with FlightRecorder("run", seconds=60, devices="0") as recorder:
            library().npuprofFlush()
            recorder.dump()
    """
    job(script, **replay_variables(real, tmp_path / "facts"))
    dump = only_capture(tmp_path / "run")
    for stem in ("stars_soc.data.0", "ffts_profile.data.0"):
        assert source_bytes(dump, stem) == source_bytes(real, stem)
    assert (dump / "device_0/end_info.0").exists()


def test_a_folder_that_cannot_be_written_does_not_end_the_job(job, tmp_path):
    result = job("""
        with profile(schedule=schedule(wait=1, active=1), output_path="out") as recording:
            pathlib.Path("out").write_text("in the way")
            recording.step()
            pathlib.Path("out").unlink()
            recording.step()
            recording.step()
    """)
    assert "Step 1 is not recorded" in result.stderr and len(list(tmp_path.glob("out/*"))) == 1
