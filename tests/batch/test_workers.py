"""Real processes: the same bytes however a job is run, and nothing left behind when it fails."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from cfrec.batch import runner
from helpers import CFREC, as_csv, needs_linux, random_rows, run, wait_for, write
from processes import heed_signals, members_of_group, with_start_method

pytestmark = needs_linux

# Long enough to be caught in the middle.
LONG_JOB = ["recommend", "--all-users", "--k", "300", "--n", "500", "--jobs", "2", "--no-cache"]


@pytest.fixture(autouse=True)
def ratings(own_folder):
    write("ratings.csv", as_csv(random_rows(1, 300, 200, 6000)))


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
@pytest.mark.parametrize(
    "line",
    [
        "recommend --all-users --exclude 0 --fallback popular --format json",
        "recommend --all-users --algo itemcf --format table",
        "similar --all-items",
    ],
)
def test_workers_give_the_same_bytes(cfrec, line, method):
    output = subprocess.check_output([*with_start_method(method), *line.split(), "--jobs", "3"])
    assert output.decode() == cfrec(line + " --jobs 1").stdout


@pytest.mark.parametrize("algo", ["usercf", "itemcf"])
def test_alone_in_a_batch_and_in_shards(cfrec, algo):
    line = f"recommend --algo {algo} --no-header"
    whole = cfrec(f"{line} --all-users").stdout.splitlines()
    for user in ("0", "100", "u51"):
        own = [row for row in whole if row.startswith(user + "\t")]
        assert cfrec(f"{line} --user {user}").stdout.splitlines() == own != []
    shards = [cfrec(f"{line} --all-users --shard {i}/3").stdout.splitlines() for i in (1, 2, 3)]
    assert all(shards)
    assert sorted(row for shard in shards for row in shard) == sorted(whole)


def test_a_model_is_the_same_file_with_any_jobs(cfrec):
    for jobs in (1, 2):
        cfrec(f"fit --algo itemcf --jobs {jobs} -o {jobs}.cfrec")
    assert Path("1.cfrec").read_bytes() == Path("2.cfrec").read_bytes()


def test_workers_start_by_default_only_where_they_pay(cfrec, monkeypatch):
    pools, pool = [], runner.Runner._pool
    monkeypatch.setattr(runner.Runner, "_pool", lambda *args: pools.append(args[2]) or pool(*args))
    monkeypatch.setattr(runner, "usable_cores", lambda: 3)
    outputs = set()
    for worth, expected in ((1e9, []), (0, [3])):
        monkeypatch.setattr(runner, "_worth_workers", lambda worth=worth: worth)
        outputs.add(cfrec("recommend --all-users").stdout)
        assert pools == expected
    assert len(outputs) == 1


@pytest.mark.parametrize("chosen", [None, "fork"])
def test_no_pool_forks_beside_a_thread(chosen):
    script = f"""
import multiprocessing, os, threading, cfrec
multiprocessing.set_start_method({chosen!r}, force=True)
del os.fork
threading.Thread(target=threading.Event().wait, daemon=True).start()
model = cfrec.Recommender(cfrec.load("ratings.csv"), "popular")
lists = [list(cfrec.recommend_many(model, jobs=jobs)) for jobs in (2, 2, 1)]
print(lists[0] == lists[1] == lists[2], multiprocessing.get_start_method(allow_none=True))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"True {chosen}\n"


def test_a_coprocess_gets_each_answer_before_the_next_question():
    args = [*CFREC, "recommend", "--users-from", "-", "--n", "1"]
    with subprocess.Popen(args, stdin=-1, stdout=-1, text=True, bufsize=1) as process:
        assert process.stdout.readline().startswith("user\t")
        for user in ("20", "0", "u51"):
            print(user, file=process.stdin)
            assert process.stdout.readline().startswith(f"{user}\t1\t")
    assert process.returncode == 0


def test_a_piped_list_may_lack_its_last_newline_and_can_be_sharded():
    result = run(
        "recommend",
        "--users-from",
        "-",
        "--n",
        1,
        "--shard",
        "1/2",
        "--no-header",
        input=b"1\r\n2\r\n4",
    )
    assert [line.split(b"\t")[0] for line in result.stdout.splitlines()] == [b"1", b"4"]


@pytest.fixture(params=["fork", "spawn"])
def job(request, tmp_path):
    """A run that is in the middle of writing over out.tsv."""
    write("ratings.csv", as_csv(random_rows(1, 6000, 900, 60_000)))
    write("out.tsv", "old")
    os.mkdir("tmp")
    process = subprocess.Popen(
        [*with_start_method(request.param), *LONG_JOB, "-o", "out.tsv"],
        stderr=subprocess.PIPE,
        start_new_session=True,
        env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
        preexec_fn=heed_signals,
    )
    wait_for(lambda: any(path.stat().st_size for path in Path().glob(".out.tsv*")))
    yield process
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def ended(process):
    errors = process.communicate(timeout=30)[1].decode()
    wait_for(lambda: not members_of_group(process.pid))
    assert Path("out.tsv").read_text() == "old"
    return process.returncode, errors


def assert_no_temporary_files():
    assert (sorted(os.listdir()), os.listdir("tmp")) == (["out.tsv", "ratings.csv", "tmp"], [])


@pytest.mark.parametrize(
    ("send", "number"),
    [
        (os.killpg, signal.SIGINT),
        (os.kill, signal.SIGTERM),
        (os.killpg, signal.SIGTERM),
        (os.kill, signal.SIGHUP),
    ],
)
def test_ctrl_c_and_sigterm_leave_nothing(job, send, number):
    send(job.pid, number)
    assert ended(job) == (128 + number, "")
    assert_no_temporary_files()


def test_kill_9_leaves_the_old_file_and_no_workers(job):
    job.kill()
    assert ended(job) == (-signal.SIGKILL, "")
    assert os.listdir("tmp") == []


@pytest.mark.parametrize("in_the_middle_of_a_result", [False, True])
def test_a_dead_worker_fails_the_run(job, in_the_middle_of_a_result):
    group = members_of_group(job.pid).items()
    workers = [
        pid for pid, command in group if pid != job.pid and "resource_tracker" not in command
    ]
    if in_the_middle_of_a_result:  # with the parent stopped, a worker soon blocks on a full pipe
        os.kill(job.pid, signal.SIGSTOP)
        wait_for(lambda: all(") S" in Path(f"/proc/{pid}/stat").read_text() for pid in workers))
    for pid in workers if in_the_middle_of_a_result else workers[:1]:
        os.kill(pid, signal.SIGKILL)
    os.kill(job.pid, signal.SIGCONT)
    status, errors = ended(job)
    assert (status, errors[:28], errors.count("\n")) == (1, "Error: A worker process died", 1)
    assert_no_temporary_files()


def test_a_closed_pipe_ends_the_run_quietly():
    process = subprocess.Popen([*CFREC, *LONG_JOB], stdout=-1, stderr=-1, start_new_session=True)
    assert process.stdout.readline().startswith(b"user\t")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)
    assert not members_of_group(process.pid)


def test_memory_does_not_grow_with_the_output():
    write("ratings.csv", as_csv(random_rows(1, 2500, 900, 20_000)))
    report = "atexit.register(lambda: print(open('/proc/self/status').read()))"
    script = f"import atexit, cfrec.cli as c; {report}; c.main()"
    peaks = {}
    for n in (30, 900):
        args = [
            "recommend",
            "--all-users",
            "--algo",
            "popular",
            "--n",
            str(n),
            "--jobs",
            "2",
            "-o",
            "o.jsonl",
        ]
        status = subprocess.check_output([sys.executable, "-c", script, *args], text=True)
        peaks[n] = int(status.partition("VmHWM:")[2].split()[0])
    assert os.path.getsize("o.jsonl") > 150e6
    assert peaks[900] - peaks[30] < 30_000  # kB
    os.unlink("o.jsonl")
