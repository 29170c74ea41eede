"""The manual's examples run, and print what it says they print."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

import cfrec
from helpers import ROOT, needs_linux
from reference import reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ENVIRONMENT = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@needs_linux
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_console_examples(page):
    """A page's `console` blocks run in one folder, in order. `...` stands for any text."""
    if "--algo fm" in "".join(blocks(page, "console")) and not find_spec("numpy"):
        pytest.skip("needs the models extra")
    if "cfrec clicks" in "".join(blocks(page, "console")) and not find_spec("lightgbm"):
        pytest.skip("needs the clicks extra")
    shutil.copy(ROOT / "data/interests.csv", "ratings.csv")
    example = r"(?m)^\$ (.*\n(?:> .*\n|>\n)*)((?:(?!\$ ).*\n)*)"
    for block in blocks(page, "console"):
        for command, expected in re.findall(example, block):
            if any(
                re.search(rf"\b{tool} ", command) and not shutil.which(tool)
                for tool in ("jq", "sqlite3")
            ):
                pytest.skip("needs jq and sqlite3")
            script = ["bash", "-eo", "pipefail", "-c", re.sub(r"(?m)^> ?", "", command)]
            result = subprocess.run(
                script, env=os.environ | ENVIRONMENT, capture_output=True, text=True
            )
            assert result.returncode == 0, result.stderr
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(expected, result.stdout, flags), (
                result.stdout
            )


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python_examples(page):
    if "fit_clicks" in "".join(blocks(page, "pycon")) and not find_spec("lightgbm"):
        pytest.skip("needs the clicks extra")
    shutil.copy(ROOT / "data/interests.csv", "ratings.csv")
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (failed, bool(tried)) == (0, True)


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text().split() == reference().split(), "run make docs"


def test_the_manual_names_only_options_that_exist_and_links_only_to_its_files():
    of_other_tools = {"--nworkers", "--nthreads", "--peer-reader", "--strict", "--csv", "--skip"}
    known = set(re.findall(r"--[a-z-]+", reference())) | of_other_tools | {"--version", "--only"}
    for page in PAGES:
        text = page.read_text()
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)) <= known, page
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)


def test_the_api_page_covers_every_public_name():
    text = (ROOT / "docs/python-api.md").read_text()
    in_code = set(re.findall(r"(?:`|\bcfrec\.)(\w+)[`(]", text))
    assert set(cfrec.__all__) <= in_code
    assert set(re.findall(r"\bcfrec\.(\w+)\(", text)) <= set(cfrec.__all__)


@needs_linux
def test_the_tour_runs():
    tour = subprocess.check_output(
        ["sh", ROOT / "docs/tour.sh"], env=os.environ | ENVIRONMENT, text=True
    )
    assert "Together: 1.86181" in tour
    assert "Error" not in tour
