"""A real Dask scheduler, and workers that are processes, on loopback."""

import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from distributed import Client, LocalCluster
from helpers.harness import Export, binary, npuprof, snapshot
from helpers.simulated_scenarios import simulate

PACKAGES = binary().parents[1] / "python"
ENVIRONMENT = os.environ | {"NPUPROF_PYTHON": sys.executable}


@pytest.fixture
def client(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(PACKAGES)
    monkeypatch.setenv("PYTHONPATH", str(PACKAGES))
    options = {"dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **options) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def on_workers(client, tmp_path):
    return ["--scheduler", client.scheduler.address, "--cache", str(tmp_path / "cache")]


def spoil(rank):
    for folder in rank["capture"].iterdir():
        shutil.rmtree(folder)
        folder.mkdir()


def test_a_killed_worker_changes_nothing(client, tmp_path):
    job, cache = tmp_path / "job", tmp_path / "cache"
    spoil(simulate(job, "--ranks 48 --tensor-parallel 4 --slow-rank 9")["ranks"][20])
    local = npuprof("cluster", job, "--json", "-o", tmp_path / "local", status=3)
    victim = min(client.run(os.getpid).values())
    # The rest of the ranks cannot be done while it is stopped with some of them.
    os.kill(victim, signal.SIGSTOP)
    command = [binary(), "cluster", job, "--json", "-o", tmp_path / "dask-output"]
    with subprocess.Popen(
        [*command, *on_workers(client, tmp_path)],
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        deadline = time.monotonic() + 60
        while len(list(cache.glob("*.summary"))) < 10 and time.monotonic() < deadline:
            time.sleep(0.01)
        was_running = process.poll() is None
        os.kill(victim, signal.SIGKILL)
        printed, _ = process.communicate(timeout=120)
    assert was_running and process.returncode == 3 and printed == local.stdout
    assert snapshot(tmp_path / "dask-output") == snapshot(tmp_path / "local")
    assert json.loads(printed)["slow_ranks"] == [9] and len(json.loads(printed)["skipped"]) == 1
    again = npuprof(*command[1:], *on_workers(client, tmp_path), env=ENVIRONMENT, status=3)
    assert again.stdout == local.stdout and "47 of the ranks came from the cache" in again.stderr


def test_export_and_the_python_functions(client, tmp_path):
    job, output = tmp_path / "job", tmp_path / "output"
    spoil(simulate(job, "--ranks 4 --layers 1")["ranks"][1])
    npuprof("export", job, "-o", tmp_path / "local", status=3)
    command = ("export", "job", "-o", "output", *on_workers(client, tmp_path))
    first = npuprof(*command, env=ENVIRONMENT, cwd=tmp_path, status=3)
    assert len(list(output.iterdir())) == 3 and "error" in first.stderr
    for folder in (tmp_path / "local").iterdir():
        assert Export(output / folder.name).contents() == Export(folder).contents()

    Export(min(output.iterdir())).files()["op_summary.csv"].unlink()
    package = importlib.import_module("npuprof.distributed")
    with pytest.warns(UserWarning, match="2 of the ranks came from the cache"):
        done = package.export(client, job, "-o", str(output), cache=tmp_path / "cache")
    assert len(done.files) == len(first.stdout.splitlines()) and all(f.exists() for f in done.files)
    # The spoiled rank's number is unknown, so it may be one of those asked for.
    with pytest.warns(UserWarning, match="info.json"):
        answer = package.cluster(client, job, "--ranks", "2-3", cache=tmp_path / "cache")
    local = npuprof("cluster", job, "--json", "--ranks", "2-3", status=3)
    assert answer == json.loads(local.stdout)


def test_tasks_share_the_cores_of_their_machine(client, tmp_path):
    log, wrapper = tmp_path / "log", tmp_path / "npuprof"
    wrapper.write_text(f'#!/bin/sh\necho "$@" >>"{log}"\nexec "{binary()}" "$@"\n')
    wrapper.chmod(0o755)
    client.run(lambda: setattr(importlib.import_module("npuprof.distributed"), "PROGRAM", wrapper))
    package = importlib.import_module("npuprof.distributed")
    for ranks, sharing in ((4, 2), (1, 1)):
        log.write_text("")
        simulate(tmp_path / f"job{ranks}", f"--ranks {ranks} --layers 1")
        package.export(client, tmp_path / f"job{ranks}", cache=tmp_path / "cache")
        shares = [line.split()[-1] for line in log.read_text().splitlines()]
        assert shares == [f"--sharing-tasks={sharing}"] * ranks


# It cannot import npuprof, and prints any attempt.
SCHEDULER = """
import asyncio, sys, distributed
sys.addaudithook(lambda event, what: event == "import" and "npuprof" in what[0] and print(what[0]))
async def serve():
    options = {"host": "127.0.0.1", "port": 0, "dashboard_address": "127.0.0.1:0"}
    async with distributed.Scheduler(**options) as scheduler:
        print(scheduler.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)
asyncio.run(serve())
"""


def test_a_client_says_that_it_waits_and_the_scheduler_needs_no_npuprof(tmp_path):
    simulate(tmp_path / "job", "--ranks 2 --layers 1")
    pipes = {"stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **pipes, **options))
            stack.callback(process.kill)
            return process

        bare = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
        scheduler = start(sys.executable, "-c", SCHEDULER, stdin=subprocess.PIPE, env=bare)
        address = scheduler.stdout.readline().strip()
        flags = ("--json", "--scheduler", address, "--cache", "cache")
        job = start(binary(), "cluster", "job", *flags, stderr=subprocess.PIPE, env=ENVIRONMENT)
        assert any(f"waiting for workers: the scheduler at {address}" in x for x in job.stderr)
        flags = ("--no-nanny", "--no-dashboard", "--host=127.0.0.1", "--local-directory=dask")
        worker = (sys.executable, "-m", "distributed.cli.dask_worker", address, *flags)
        start(*worker, env=bare | {"PYTHONPATH": str(PACKAGES)})
        printed = job.communicate(timeout=120)[0]
        assert printed == npuprof("cluster", "job", "--json", cwd=tmp_path).stdout
        assert scheduler.communicate(timeout=120)[0] == ""


def test_a_missing_python_is_named(tmp_path):
    environment = os.environ | {"NPUPROF_PYTHON": str(tmp_path / "none")}
    flags = ("--scheduler", "tcp://127.0.0.1:1")
    message = npuprof("cluster", tmp_path, *flags, env=environment, status=1).stderr
    assert "none: cannot be run" in message and "NPUPROF_PYTHON" in message


def test_workers_use_the_clients_column_names(client, tmp_path, out):
    simulate(tmp_path / "job", "--ranks 2 --layers 1")
    command = ("export", tmp_path / "job", "-o", out, "--format=csv", *on_workers(client, tmp_path))
    for flags, heading in (((), "Block Dim"), (("--names=current",), "Block Num")):
        npuprof(*command, *flags, env=ENVIRONMENT | {"NPUPROF_NAMES": "cann8"})
        tables = [path.read_text() for path in out.rglob("op_summary*.csv")]
        assert len(tables) == 2 and all(heading in table for table in tables)
