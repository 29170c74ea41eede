"""The package as a whole: its wheel, what it imports, and which way its imports run."""

import ast
import re
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from cfrec import __version__
from cfrec.cli import COMMANDS
from helpers import ROOT, run

SOURCE = ROOT / "src/cfrec"
# Each may import only from those before it.
LAYERS = (
    "version errors progress options machine forking permissions files jit digits ranking results "
    "data reading kernels models titles names history genres filters members dislikes answers "
    "explaining predicting recommender queries store loading updating batch api evaluation clicks "
    "cli __main__"
)
CLICK_COMMANDS = "clicks fit", "clicks predict", "clicks evaluate"
ONLY_IN = {
    **dict.fromkeys(("click", "tqdm"), ("cli",)),
    **dict.fromkeys(("numba", "llvmlite"), ("jit",)),
    **dict.fromkeys(("pyarrow", "openpyxl"), ("reading",)),
    "numpy": ("models", "jit", "clicks"),
    "lightgbm": ("clicks",),
    "distributed": ("batch",),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way_and_libraries_keep_to_their_layer():
    layers = [*LAYERS.split(), "__init__"]
    for path in SOURCE.rglob("*.py"):
        layer = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        for name in imports(path):
            package, _, rest = name.partition(".")
            if package == "cfrec":
                assert layers.index(rest.split(".")[0]) <= layers.index(layer), (path, name)
            elif package not in sys.stdlib_module_names:
                assert layer in ONLY_IN[package], (path, name)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too."""
    modules = {
        ".".join(("cfrec", *path.relative_to(SOURCE).with_suffix("").parts)).removesuffix(
            ".__init__"
        ): path
        for path in SOURCE.rglob("*.py")
    }
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imports(path)}
        for module, path in modules.items()
    }
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("cfrec.batch.pool") < order.index("cfrec.batch.runner")


def test_only_the_command_line_spells_flags():
    found = []
    for path in set(SOURCE.rglob("*.py")) - set(SOURCE.glob("cli/**/*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in set(nodes) - docstrings:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                # A flag may also go on in an f-string's field. CSS has --name: and var(--name).
                flags = re.findall(r"(?<![\w-])(?<!var\()--(?:[a-z][a-z-]*+(?!:)|$)", node.value)
                found += [(path.name, flag) for flag in flags]
    # What makes every flag, and the flags of `dask worker`.
    assert sorted(flag for _, flag in found) == ["--", "--nthreads", "--nworkers"], found


@pytest.mark.parametrize(
    "line",
    [
        "recommend --demo --all-users --algo itemcf",
        "evaluate --demo",
        *(f"{command} --help" for command in COMMANDS if command != "clicks"),
    ],
)
def test_the_core_imports_nothing_heavy(line):
    imported = run(
        *line.split(), env={"PYTHONPROFILEIMPORTTIME": "1", "CFREC_ENGINE": ""}
    ).stderr.decode()
    assert "click" in imported
    assert not re.search(r"numpy|numba|llvmlite|distributed|tqdm|multiprocessing", imported)
    assert "cfrec.clicks" not in imported


@pytest.mark.parametrize(
    ("options", "extra"),
    [
        ("--algo fm", "models"),
        ("--algo ease", "models"),
        ("--scheduler x", "cluster"),
        ("--engine compiled", "fast"),
    ],
)
def test_a_missing_extra_gives_the_install_command(options, extra):
    hide = "sys.modules.update(numpy=None, numba=None, distributed=None)"
    script = f"import sys; {hide}; import cfrec.cli as c; c.main()"
    args = [sys.executable, "-c", script, "recommend", "--demo", "--user", "0", *options.split()]
    result = subprocess.run(args, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"pip install '.[{extra}]'" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "clicks fit --data shown.csv -o m.cfrec",
        "clicks evaluate --data shown.csv",
        "clicks predict --data shown.csv --model m.cfrec",
        "recommend --demo --user 0 --rerank m.cfrec",
    ],
)
def test_click_models_without_their_extra_give_the_install_command(line):
    hide = "sys.modules.update(numpy=None, numba=None, llvmlite=None, lightgbm=None)"
    args = [sys.executable, "-c", f"import sys; {hide}; import cfrec.cli as c; c.main()"]
    result = subprocess.run([*args, *line.split()], capture_output=True, text=True)
    assert (result.returncode, result.stderr.endswith("pip install '.[clicks]'\n")) == (1, True)


@pytest.mark.parametrize("command", ["", *COMMANDS, "cache info", "cache clear", *CLICK_COMMANDS])
def test_every_help_has_an_example(cfrec, command):
    assert re.search(r"Examples?:\n +cfrec ", cfrec(f"{command} -h").stdout)


def test_version_and_completion():
    assert run("--version").stdout.decode() == f"cfrec {__version__}\n"
    typed = {
        "_CFREC_COMPLETE": "bash_complete",
        "COMP_WORDS": "cfrec recommend --algo it",
        "COMP_CWORD": "3",
    }
    assert run(env=typed).stdout.split() == [b"plain,itemcf"]


def test_the_wheel_is_pure_and_runs_the_demo(tmp_path):
    pytest.importorskip("hatchling")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(f"cfrec-{__version__}-py3-none-any.whl") as wheel:
        wheel.extractall("site")
    metadata = Path(f"site/cfrec-{__version__}.dist-info/METADATA").read_text()
    assert re.findall(r"(?m)^Requires-Dist: (\w+)[^;\n]*$", metadata) == ["click", "tqdm"]
    assert Path("site/cfrec/py.typed").exists()
    notice = Path("site/cfrec/data/interests.LICENSE").read_text()
    assert notice.startswith("MIT License\n\nCopyright (c) 2019 Joel Grus")
    # Outside a checkout, the toy set can come only from the wheel.
    assert (
        b"MapReduce" in run("recommend", "--demo", "--user", "0", env={"PYTHONPATH": "site"}).stdout
    )
