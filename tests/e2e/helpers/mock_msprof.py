"""A mock of CANN's msprof, and of a job that its library records.

It follows msprof's source (src/dfx/msprof/collector/dvvp/msprofbin in CANN's runtime) in all that a
caller can notice: how the command line is split, which values are refused, the job's environment
and arguments, signals, the exporter's command lines, the messages' tags and the exit statuses. Only
its pauses of a second are left out.

MOCK_CAPTURE names the capture that the job "records", and MOCK_EXPECTED the files that the vendor's
exporter "writes". With MOCK_ON_CHIP it is the msprof of a chip's own system, which has no exporter.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

OPTIONS = {
    *("output", "storage-limit", "delay", "duration", "aic-metrics", "type", "summary-format"),
    *("task-time", "task-block", "msproftx", "l2", "sys-hardware-mem", "sys-hardware-mem-freq"),
    *("sys-profiling", "sys-devices", "host-sys"),
}
EXPORTER_OPTIONS = {"python-path", "export"}
SCRIPT = "profiler_tool/analysis/msprof/msprof.py"
TESTS = str(Path(__file__).parents[1])
JOB = (sys.executable, __file__, "job")


def install(folder):
    """Lays it out as CANN does, and gives the folder for PATH."""
    home = folder / "tools/profiler"
    for name, role in (("bin/msprof", "msprof"), (SCRIPT, "exporter")):
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(
            f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {TESTS!r})\n"
            f"from helpers import mock_msprof\nsys.exit(mock_msprof.{role}(sys.argv[1:]))\n"
        )
        (home / name).chmod(0o755)
    return home / "bin"


def fail(message):
    print(f"[ERROR] {message}", flush=True)
    sys.exit(255)


def parse(words):
    known = OPTIONS if "MOCK_ON_CHIP" in os.environ else OPTIONS | EXPORTER_OPTIONS
    usage = "Usage:\n" + "".join(f"    --{name}\n" for name in sorted(known))
    options = {}
    while words and words[0].startswith("--"):
        word = words.pop(0)
        name, is_joined, value = word[2:].partition("=")
        if name not in known:
            print(usage if name == "help" else f"msprof: unrecognized option '{word}'\n{usage}")
            sys.exit(255)
        options[name] = value if is_joined else words.pop(0)
    if "python-path" in options and not os.access(options["python-path"], os.X_OK):
        fail(f"Argument --python-path {options['python-path']} cannot be run")
    if not options.get("delay", "1").isdigit():
        fail(f"Argument --delay: invalid value: {options['delay']}")
    if "sys-devices" in options:
        print("[WARNING] The argument --sys-devices has no effect", flush=True)
    return options, words


def run(command, environment=None):
    """A child's failure is only a warning. SIGINT reaches it as SIGTERM."""
    with subprocess.Popen(command, env=environment, close_fds=False) as child:
        signal.signal(signal.SIGINT, lambda *_: child.terminate())
    if child.returncode != 0:
        print("[WARNING] An exception has occurred in a process", flush=True)
    return child.returncode != 1


def export(options, capture):
    start = (options.get("python-path", "python3"), Path(sys.argv[0]).parents[1] / SCRIPT)
    folder = f"-dir={capture}"
    if options.get("type") == "db":
        return run([*start, "export", "db", folder]) and run([*start, "query", folder])
    form = f"--format={options.get('summary-format', 'csv')}"
    steps = (["export", "timeline", folder], ["export", "summary", folder, form], ["query", folder])
    return all(run([*start, *step]) for step in steps)


def msprof(words):
    options, command = parse(words)
    output = Path(options.get("output", ".")).resolve()
    if options.get("export") == "on":
        return 0 if export(options, output) else 255
    print("[INFO] Start profiling....", flush=True)
    settings = {**options, "result_dir": str(output), "msprofBinPid": os.getpid()}
    environment = {**os.environ, "PROFILER_SAMPLECONFIG": json.dumps(settings)}
    if not run([word for word in command if word], environment):
        fail("Running profiling failed")
    listing = output / f"{os.getpid()}_profiling_output_record"
    if not listing.exists():
        fail("Failed to find profiling data")
    names = listing.read_text().split()
    listing.unlink()
    if "MOCK_ON_CHIP" not in os.environ:
        all(export(options, output / name) for name in names)
    print("[INFO] Profiling finished.")
    return 0


def exporter(words):
    """The vendor's writes into the capture, and leaves its intermediate databases there."""
    capture = Path(next(word for word in words if word.startswith("-dir="))[5:])
    (capture / "host/sqlite").mkdir(exist_ok=True)
    (capture / "host/sqlite/runtime.db").touch()
    (capture / "mindstudio_profiler_output").mkdir(exist_ok=True)
    for path in Path(os.environ.get("MOCK_EXPECTED", "/nonexistent")).glob("*"):
        place = capture if path.suffix == ".db" else capture / "mindstudio_profiler_output"
        shutil.copyfile(path, place / path.name)


def job():
    """What CANN's library does inside a process that opens a device."""
    from helpers.harness import writable_copy

    if "PROFILER_SAMPLECONFIG" not in os.environ:
        return
    settings = json.loads(os.environ["PROFILER_SAMPLECONFIG"])
    output, source = Path(settings["result_dir"]), Path(os.environ["MOCK_CAPTURE"])
    name = f"PROF_000001_20260101000000000_{os.getpid():08}MOCKMOCK"
    writable_copy(source, output / name)
    with (output / f"{settings['msprofBinPid']}_profiling_output_record").open("a") as listing:
        print(name, file=listing)


if __name__ == "__main__":
    sys.path.insert(0, TESTS)
    job()
