"""A real Dask scheduler and two worker processes, on the loopback address."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

import pytest

from helpers import CFREC, as_csv, random_rows, wait_for, write

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
cluster = import_module("cfrec.batch.cluster")


@contextmanager
def started(folder, module, *args):
    command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1", *args]
    dashboard = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    process = subprocess.Popen([*command, *dashboard], cwd=folder, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def running_cluster(folder, workers):
    with ExitStack() as stack:
        file = folder / "scheduler.json"
        stack.enter_context(
            started(folder, "dask_scheduler", "--port", "0", "--scheduler-file", file)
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
        yield address, processes, client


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
    assert not parcels(shared[2])


def parcels(client):
    names = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    return [name for own in names for name in own if name.startswith("cfrec")]


def test_what_a_killed_client_left_is_freed_by_the_next(cfrec, shared):
    address, _, client = shared
    line = f"recommend --all-users --n 200 --scheduler {address}"
    with subprocess.Popen([*CFREC, *line.split()], stdout=-1) as process:
        process.stdout.read(1)
        process.kill()
    assert len(parcels(client)) == 4  # the index and the job, on both workers
    wait_for(lambda: cfrec(f"similar --user 0 --scheduler {address}") and not parcels(client))


def test_workers_with_another_version_are_refused(cfrec, shared, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "99")
    cfrec.error(
        f"recommend --all-users --scheduler {shared[0]}", "this is cfrec 99", "same version"
    )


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
