import json
import os
import shlex

import pytest
from click.testing import CliRunner

from cfrec import machine, progress
from cfrec.cli import cli
from cfrec.jit import choice
from helpers import needs_numba

# Tests change folder, so a relative path would stop working.
if os.environ.get("CFREC_TEST_DATA"):
    os.environ["CFREC_TEST_DATA"] = os.path.abspath(os.environ["CFREC_TEST_DATA"])
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line sets it


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CFREC_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("CFREC_DATA", "CFREC_CACHE_MB"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(progress, "reporter", progress.Reporter())
    monkeypatch.setattr(machine, "may_fork_unasked", False)
    # Under auto, the engine would depend on the tests that came before.
    monkeypatch.setenv("CFREC_ENGINE", os.environ.get("CFREC_TEST_ENGINE", "python"))
    monkeypatch.setattr(choice._State, "chosen", None)


@pytest.fixture(params=["python", pytest.param("compiled", marks=needs_numba)])
def engine(request, own_folder, monkeypatch):
    monkeypatch.setenv("CFREC_ENGINE", request.param)
    return request.param


class Cli:
    """The command line, in this process."""

    def __call__(self, line, status=0):
        result = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def rows(self, line):
        return json.loads(self(line + " --format json").stdout)

    def pairs(self, line, name="item", value="score"):
        return [(row[name], row[value]) for row in self.rows(line)]

    def error(self, line, *fragments, status=1):
        result = self(line, status)
        assert result.stdout == ""
        for fragment in fragments:
            assert fragment in result.stderr
        return result.stderr


@pytest.fixture
def cfrec():
    return Cli()
