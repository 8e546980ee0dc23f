"""The profilers of torch_npu and MindSpore, with the ways in which their releases differ.

A job calls `install`. Each cycle then "records" a copy of the simulated folder that it names.
"""

import enum
import inspect
import itertools
import json
import os
import shutil
import sys
import types
from pathlib import Path

TORCH_NPU = ("5.0.0", "6.0.rc1", "6.0.rc2", "6.0.rc3", "6.0.0", "7.0.0", "7.3.0", "master")
MINDSPORE = ("2.5", "2.6", "2.7")
Action = enum.Enum("Action", "NONE WARMUP RECORD RECORD_AND_SAVE", start=0)
calls = []  # Of mstx, and the names of recorded steps.
made = []  # The options of each profiler.
_numbers = itertools.count()


def _module(name, **members):
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members)


def _taking(names, function):
    """The function, with only these parameters."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind, default=None) for name in names])

    def checked(*arguments, **named):
        return function(**signature.bind(*arguments, **named).arguments)

    checked.__signature__ = signature
    return checked


def _mstx(mark, start=None, end=None):
    def logged(name, parameters):
        def call(**given):
            calls.append((name, *given.values()))
            return len(calls)

        return staticmethod(_taking(parameters.split(), call))

    wanted = {"mark": mark, "range_start": start, "range_end": end}
    return type("mstx", (), {name: logged(name, each) for name, each in wanted.items() if each})


def _record(source, parent, saved, section):
    folder = Path(parent, f"worker_{next(_numbers)}_ascend_{source.name[-2:]}").absolute()
    shutil.copytree(source, folder)
    (path,) = folder.glob("profiler_info*.json")
    info = json.loads(path.read_text())
    options = section(info)
    for name in [name for name in options if name.endswith("export_type")]:
        del options[name]
    options.update(saved)
    path.write_text(json.dumps(info))
    return str(folder)


class Stepping:
    """What both frameworks do with a schedule."""

    def __init__(self, schedule):
        self.schedule = schedule or (lambda step: Action.RECORD)
        self.step_num = 0
        self.action = self.schedule(0)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_exception):
        self.stop()

    def start(self):
        pass

    def step(self):
        if self.action.value >= Action.RECORD.value:
            calls.append(f"ProfilerStep#{self.step_num}")
        self.step_num += 1
        before, self.action = self.action, self.schedule(self.step_num)
        if before is Action.RECORD_AND_SAVE:
            self.save()

    def stop(self):
        if self.action.value >= Action.RECORD.value:
            self.save()


def _torch_npu(release, source):
    def since(first):
        return TORCH_NPU.index(release) >= TORCH_NPU.index(first)

    place = types.SimpleNamespace(dir_name=None)

    class Creator:
        def __init__(self, dir_name=None, **_others):
            self._dir_name = dir_name

        def create_prof_dir(self):
            return self._dir_name or "."

    def handler(dir_name=None, **_others):
        if dir_name and Path(dir_name).is_file():
            raise RuntimeError("the path is a file")
        place.dir_name = dir_name
        return lambda profiler: None

    class Profile(Stepping):
        def __init__(self, schedule=None, on_trace_ready=None, experimental_config=None, **others):
            super().__init__(schedule)
            self.handler, self.config = on_trace_ready, experimental_config or {}
            made.append({**others, **self.config})

        def save(self):
            wanted = self.config.get("export_type", "text")
            if since("7.0.0") and isinstance(wanted, str):
                wanted = [wanted]
            saved = {"_export_type": wanted} if since("6.0.rc1") else {}
            is_creator = isinstance(self.handler, Creator)
            parent = self.handler.create_prof_dir() if is_creator else place.dir_name or "."
            if since("master") and os.environ.get("PROFILING_MODE"):
                path = ""
            else:
                path = _record(source, parent, saved, lambda i: i["config"]["experimental_config"])
            if since("6.0.0"):
                self.prof_if = types.SimpleNamespace(prof_path=path)
                self.handler(self)
            elif since("6.0.rc1"):
                self.handler(types.SimpleNamespace(prof_path=path))
            else:
                json.dumps(vars(self.handler))
                self._msprofiler_interface = types.SimpleNamespace(path=path)
                if is_creator:
                    self.handler(self)

    def added(first, names):
        return names.split() if since(first) else []

    profile = _taking(
        [
            *("activities", "schedule", "on_trace_ready", "experimental_config"),
            *("record_shapes", "profile_memory", "with_stack", "with_flops", "with_modules"),
            *added("master", "execution_trace_observer"),
        ],
        Profile,
    )
    if since("6.0.rc1"):
        profile.add_metadata = None
        flags = [*added("6.0.rc2", "analyse_flag"), *added("7.0.0", "async_mode")]
        own_handler = _taking(["dir_name", "worker_name", *flags], handler)
    else:
        own_handler = _taking(["dir_name", "worker_name", "use_gzip"], Creator)
    experimental = [
        *("profiler_level", "aic_metrics", "l2_cache", "data_simplification", "record_op_args"),
        *added("6.0.rc1", "export_type"),
        *added("6.0.rc2", "msprof_tx op_attr"),
        *added("6.0.rc3", "gc_detect_threshold"),
        *added("7.3.0", "mstx host_sys mstx_domain_include mstx_domain_exclude"),
        *added("7.3.0", "sys_io sys_interconnection"),
    ]
    _module("torch_npu")
    _module(
        "torch_npu.profiler",
        profile=profile,
        tensorboard_trace_handler=own_handler,
        _ExperimentalConfig=_taking(experimental, dict),
        ProfilerAction=Action,
        ProfilerActivity=enum.Enum("ProfilerActivity", "CPU NPU"),
        ProfilerLevel=types.SimpleNamespace(Level0="Level0", Level1="Level1", Level2="Level2"),
        AiCMetrics=types.SimpleNamespace(PipeUtilization="ACL_AICORE_PIPE_UTILIZATION"),
    )
    marks = {}
    if since("7.3.0"):
        marks["mstx"] = _mstx("message stream domain", "message stream domain", "range_id domain")
    elif since("6.0.rc3"):
        marks["mstx"] = _mstx("message", "message stream", "range_id")
    elif since("6.0.rc2"):
        marks["mstx"] = _mstx("message")
    _module("torch_npu.npu", is_available=lambda: True, **marks)
    sys.modules["torch_npu"].npu = types.SimpleNamespace(is_initialized=lambda: False)
    if since("6.0.rc3"):
        state = types.SimpleNamespace(is_dyno_model=lambda: "MSMONITOR_USE_DAEMON" in os.environ)
        daemon = {"DynamicProfilerUtils": state} if since("7.3.0") else {}
        _module("torch_npu.profiler._non_intrusive_profile", **daemon)


def _mindspore(release, source):
    context = types.SimpleNamespace(ascend_ms_dir=None, dir_name=None)
    known = ["output_path", "profiler_level", "activities", "with_stack", "profile_memory", "mstx"]
    known += ["data_process", "parallel_strategy", "start_profile", "l2_cache", "hbm_ddr", "pcie"]
    known += ["sync_enable", "data_simplification", "schedule", "on_trace_ready"]
    known += ["aicore_metrics"] if release == "2.5" else ["aic_metrics", "export_type"]
    known += ["record_shapes", "host_sys"] if release == "2.7" else []

    class Schedule:
        def __init__(self, *, wait, active, warmup=0, repeat=0, skip_first=0):
            self.numbers = wait, active, warmup, repeat, skip_first

    class Profiler(Stepping):
        def __init__(self, schedule=None, on_trace_ready=None, **options):
            super().__init__(schedule)
            self.handler, self.options = on_trace_ready, options
            self.is_scheduled = self._schedule_no_use_step = schedule is not None
            made.append({name: value for name, value in options.items() if name in known})

        def step(self):
            super().step()
            self._schedule_no_use_step = False

        def stop(self):
            if not self._schedule_no_use_step:
                super().stop()

        def save(self):
            parent = context.dir_name or self.options.get("output_path", "data")
            wanted = [each.value for each in self.options.get("export_type", [kinds.Text])]
            saved = {"export_type": wanted} if "export_type" in known else {}
            context.ascend_ms_dir = _record(
                source, parent, saved, lambda info: info["profiler_parameters"]
            )
            if self.is_scheduled and self.handler:
                self.handler()

    def handler(dir_name=None, worker_name=None, analyse_flag=True, async_mode=False):
        context.dir_name = dir_name
        return lambda: None

    kinds = enum.Enum("ExportType", {"Text": "text", "Db": "db"})
    newer = {"tensorboard_trace_handler": handler, "ExportType": kinds}
    domain = " domain" if release == "2.7" else ""
    _module("mindspore")
    _module("mindspore.context", get_context={"device_target": "Ascend"}.get)
    _module(
        "mindspore.profiler",
        Profiler=Profiler,
        mstx=_mstx(f"message stream{domain}", f"message stream{domain}", f"range_id{domain}"),
        ProfilerActivity=enum.Enum("ProfilerActivity", "CPU NPU"),
        ProfilerLevel=enum.Enum("ProfilerLevel", "LevelNone Level0 Level1 Level2"),
        AicoreMetrics=enum.Enum("AicoreMetrics", "AiCoreNone PipeUtilization"),
        **({} if release == "2.5" else newer),
        **({"HostSystem": enum.Enum("HostSystem", "CPU MEM")} if release == "2.7" else {}),
    )
    _module("mindspore.profiler.schedule", Schedule=Schedule, ProfilerAction=Action)
    _module("mindspore.profiler.common.profiler_context", ProfilerContext=lambda: context)
    parameters = types.SimpleNamespace(PARAMS=dict.fromkeys(known))
    _module("mindspore.profiler.common.profiler_parameters", ProfilerParameters=parameters)
    interface = types.SimpleNamespace(
        finalize=lambda: calls.append("finalize"), clear=lambda: calls.append("clear")
    )
    _module("mindspore.profiler.profiler_interface", ProfilerInterface=interface)


def install(release, source):
    (_mindspore if release in MINDSPORE else _torch_npu)(release, Path(source))


def record(handler, export_type=None, output_path="data"):
    """Two cycles of two steps, as a program that uses the framework's own profiler has them."""

    def schedule(step):
        return Action(2 + step % 2 if step < 4 else 0)

    if theirs := sys.modules.get("torch_npu.profiler"):
        config = export_type and theirs._ExperimentalConfig(export_type=export_type)
        profiler = theirs.profile(
            schedule=schedule, on_trace_ready=handler, experimental_config=config
        )
    else:
        theirs = sys.modules["mindspore.profiler"]
        more = {"export_type": [theirs.ExportType(export_type)]} if export_type else {}
        profiler = theirs.Profiler(schedule, handler, output_path=output_path, **more)
    with profiler:
        for _ in range(5):
            profiler.step()
