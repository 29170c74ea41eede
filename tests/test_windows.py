"""What differs on Windows, imitated here."""

import io
import os
import subprocess
import sys

import pytest

from cfrec import open_model
from cfrec.cli.output import Destination, Writer
from helpers import as_csv, needs_linux, random_rows, run, write


def after(setup, line, **options):
    script = f"import os, sys, click, cfrec.cli\n{setup}\ncfrec.cli.main()"
    return subprocess.check_output([sys.executable, "-c", script, *line.split()], **options)


@needs_linux
def test_more_than_61_workers(cfrec):
    write("ratings.csv", as_csv(random_rows(1, 200, 50, 1000)))
    setup = (
        "import multiprocessing, concurrent.futures.process as p, types\n"
        "multiprocessing.set_start_method('fork')\n"
        "p.sys = types.SimpleNamespace(platform='win32')\n"
        "del multiprocessing.connection.wait"
    )
    line = "recommend --all-users --algo popular --jobs"
    assert after(setup, f"{line} 64").decode() == cfrec(f"{line} 1").stdout


def test_ids_are_not_expanded_as_paths():
    write("ratings.csv", "user,item\n*,a\n~,a\nB,a\nB,b\n")
    setup = "import types; click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'})"
    output = after(setup, "recommend --user * --user ~ --no-header")
    assert [line.split()[0] for line in output.splitlines()] == [b"*", b"~"]


def test_nul_is_no_terminal(monkeypatch):
    class Nul(io.FileIO):
        def isatty(self):
            return True

    with Nul(os.devnull, "w") as nul:
        monkeypatch.setattr(sys, "stdout", nul)
        assert Destination().chosen_format() == "tsv"
        assert Writer(nul, "table", ["item"], True).width is None


def test_a_model_is_piped_without_dev():
    setup = (
        "def hook(event, args):\n"
        "    assert not (event == 'open' and str(args[0]).startswith('/dev/')), args\n"
        "sys.addaudithook(hook)\n"
        "os.path.islink = lambda path: False"
    )
    model = after(setup, "fit --demo -o -")
    ask = "import cfrec; print(cfrec.open_model('-').recommend('0')[0].item); sys.exit()"
    assert after(f"{setup}\n{ask}", "", input=model).split() == [b"MapReduce"]
    assert run("recommend", "--model", "-", "--user", 0, input=model).returncode == 0


@pytest.mark.skipif(not hasattr(os, "pread"), reason="every other test does without it here")
def test_a_model_opens_without_pread(cfrec, monkeypatch):
    cfrec("fit --demo -o m")
    monkeypatch.delattr(os, "pread")
    assert open_model("m").recommend("0")[0].item == "MapReduce"
