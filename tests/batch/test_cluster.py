"""A real Dask scheduler and two worker processes, on the loopback address."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

import pytest

from helpers import CFREC, as_csv, needs_numba, random_rows, run, wait_for, write

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
cluster = import_module("cfrec.batch.cluster")


@contextmanager
def started(folder, module, *args, env=None):
    command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1", *args]
    dashboard = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    process = subprocess.Popen(
        [*command, *dashboard], cwd=folder, stderr=subprocess.DEVNULL, env=env
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def running_cluster(folder, workers, scheduler_env=None):
    with ExitStack() as stack:
        file = folder / "scheduler.json"
        where = "--port", "0", "--scheduler-file", file
        scheduler = stack.enter_context(
            started(folder, "dask_scheduler", *where, env=scheduler_env)
        )
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = (address, "--no-nanny", "--nthreads", "2", "--local-directory", folder)
        processes = [
            stack.enter_context(started(folder, "dask_worker", *options)) for _ in range(workers)
        ]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        if workers:
            client.wait_for_workers(workers, timeout=60)
        yield address, [*processes, scheduler], client


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), 2) as found:
        yield found


@pytest.fixture(autouse=True)
def ratings(own_folder):
    write("ratings.csv", as_csv(random_rows(1, 400, 200, 12_000)))


@pytest.mark.parametrize(
    "line",
    [
        "recommend --all-users --exclude 0 --fallback popular",
        "recommend --all-users --algo itemcf --format json",
        "similar --all-items",
        "fit --algo itemcf -o",
        "fit --algo auto --counts-only -o",
    ],
)
def test_a_cluster_gives_the_same_bytes(cfrec, shared, line, monkeypatch):
    sent, send = [], cluster.shipping.index_of
    monkeypatch.setattr(cluster.shipping, "index_of", lambda job: sent.append(1) or send(job))
    outputs = []
    for where in (f"--scheduler {shared[0]}", "--jobs 1"):
        cfrec(f"{line.removesuffix(' -o')} -o out {where} --no-cache")
        outputs.append(Path("out").read_bytes())
    assert outputs[0] == outputs[1] != b""
    assert len(sent) == 1
    wait_for(lambda: not held(shared[2]))


@needs_numba
def test_workers_are_told_the_engine_and_compile_under_auto(cfrec, tmp_path):
    def has_machine_code():
        return "cfrec.jit.calls" in __import__("sys").modules

    line = "recommend --demo --all-users"  # no chunk of it would load the engine by its size
    expected = cfrec(f"{line} --engine compiled").stdout
    with running_cluster(tmp_path, 1) as (address, _, client):
        for engine, compiled in (("python", False), ("auto", True)):
            assert cfrec(f"{line} --scheduler {address} --engine {engine}").stdout == expected
            assert list(client.run(has_machine_code).values()) == [compiled]


def held(client):
    """Whatever of a job the scheduler or a worker still has."""
    tasks = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
    own = client.run(lambda dask_worker: [*dask_worker.data, *dask_worker.plugins]).values()
    return tasks + [name for names in own for name in names if name != "shuffle"]


@contextmanager
def paused_job(address):
    """Its output is far larger than a pipe, so it cannot finish before we read on."""
    line = f"recommend --all-users --n 200 --scheduler {address}"
    with subprocess.Popen([*CFREC, *line.split()], stdout=-1, stderr=-1) as process:
        try:
            assert process.stdout.read(1)
            yield process
        finally:
            process.kill()


def one_error(process):
    errors = process.communicate(timeout=60)[1].decode()
    assert (process.returncode, errors[:7], errors.count("\n")) == (1, "Error: ", 1), errors
    return errors


def without_cfrec():
    os.mkdir("hidden")
    write("hidden/cfrec.py", "raise ImportError")
    return os.environ | {"PYTHONPATH": os.path.abspath("hidden")}


def test_a_killed_client_leaves_nothing(shared):
    with paused_job(shared[0]):
        assert held(shared[2])
    wait_for(lambda: not held(shared[2]))


def test_another_version_of_cfrec_is_refused(cfrec, shared, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "99")
    cfrec.error(
        f"recommend --all-users --scheduler {shared[0]}", "this is cfrec 99", "same version"
    )


@pytest.mark.parametrize(("who", "call"), [("scheduler", "run_on_scheduler"), ("worker", "run")])
def test_no_function_is_sent_to_another_python(cfrec, shared, monkeypatch, who, call):
    versions = shared[2].get_versions()
    odd = versions["scheduler"] if who == "scheduler" else [*versions["workers"].values()][-1]
    odd["host"]["python"] = "3.99.0.final.0"
    monkeypatch.setattr(distributed.Client, "get_versions", lambda _: versions)
    for name in (call, "submit"):
        monkeypatch.delattr(distributed.Client, name)
    cfrec.error(f"recommend --all-users --scheduler {shared[0]}", f"The {who}", "Python 3.99,")


def test_logging_is_left_as_it_was(cfrec, shared, caplog):
    names = "distributed", "distributed.client"
    for name in names:
        caplog.set_level(logging.INFO, name)
    cfrec(f"similar --user 0 --user 1 --scheduler {shared[0]}")
    assert [logging.getLogger(name).level for name in names] == [logging.INFO] * 2


def test_a_scheduler_without_cfrec(cfrec, tmp_path):
    with running_cluster(tmp_path, 0, without_cfrec()) as (address, _, _):
        cfrec.error(f"recommend --all-users --scheduler {address}", "scheduler has no cfrec")


def test_a_late_worker_without_cfrec_and_then_a_killed_scheduler(tmp_path):
    with running_cluster(tmp_path, 1) as (address, processes, client):
        options = address, "--no-nanny", "--local-directory", tmp_path
        with (
            paused_job(address) as job,
            started(tmp_path, "dask_worker", *options, env=without_cfrec()) as late,
        ):
            client.wait_for_workers(2, timeout=60)
            time.sleep(cluster.POLL_SECONDS)
            assert "has no cfrec" in one_error(job)
            wait_for(lambda: not held(client))
            assert (late.poll(), len(client.nthreads())) == (None, 2)
        wait_for(lambda: len(client.nthreads()) == 1)
        client.close()
        with paused_job(address) as job:
            processes[-1].kill()
            assert "lost the job" in one_error(job)


def test_tls_without_settings():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tls://127.0.0.1:{closed.getsockname()[1]}"
        errors = run("recommend", "--all-users", "--scheduler", address).stderr.decode()
    assert (errors[:19], errors.count("\n")) == ("Error: Cannot reach", 1)
    assert "distributed.comm.tls" in errors


def test_a_worker_killed_midway_changes_nothing(cfrec, tmp_path_factory):
    line = "recommend --all-users --n 200"
    with running_cluster(tmp_path_factory.mktemp("cluster"), 2) as (address, workers, client):
        # The output is far larger than a pipe, so the run cannot finish before we read on.
        with subprocess.Popen(
            [*CFREC, *line.split(), "--scheduler", address], stdout=-1
        ) as process:
            start = process.stdout.read(10_000)
            wait_for(lambda: not any(client.processing().values()))
            client.amm.run_once()  # drops the spare copies of whatever Dask manages
            os.kill(workers[0].pid, signal.SIGKILL)
            output = start + process.stdout.read()
        assert process.returncode == 0
    assert output.decode() == cfrec(line).stdout


def test_no_scheduler_or_no_workers(cfrec, monkeypatch, tmp_path_factory):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        cfrec.error(f"recommend --all-users --scheduler {address}", "Cannot reach", address)
    with running_cluster(tmp_path_factory.mktemp("cluster"), 0) as (address, _, _):
        cfrec.error(f"recommend --all-users --scheduler {address}", "no workers")
