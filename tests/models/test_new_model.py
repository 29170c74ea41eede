"""The model that docs/architecture.md adds in one file works everywhere."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cfrec.models.registry import MODELS, POPULAR
from helpers import ROOT, T, as_csv, random_rows, write

# The command line with that model, which logs the option of each fit.
LAUNCHER = """
import votes
from cfrec.cli import main
from cfrec.store import cache

def logged(model, *args, fit=votes.Votes.fit):
    with open("fits", "a") as log:
        print(model.settings.thrift, file=log)
    return fit(model, *args)

votes.Votes.fit, cache.SMALLEST_INPUT = logged, 0
if __name__ == "__main__":
    main()
"""
QUERY = "recommend --user B --algo votes"
# B lacks b (of A and C), d (of A and D) and e (of C and D). C has two items; A and D have three.
PLAIN = [("b", 2), ("d", 2), ("e", 2)]
THRIFTY = [("b", pytest.approx(5 / 6)), ("e", pytest.approx(5 / 6)), ("d", pytest.approx(2 / 3))]


@pytest.fixture(autouse=True)
def project(own_folder):
    page = (ROOT / "docs/architecture.md").read_text()
    write("votes.py", re.search(r"(?ms)^```python\n(.*?)^```", page)[1])
    write("launcher.py", LAUNCHER)
    write("ratings.csv", T)


def run(line, status=0):
    done = subprocess.run([sys.executable, "launcher.py", *line.split()], capture_output=True)
    assert done.returncode == status, done.stderr
    return (done.stderr if status else done.stdout).decode()


def rows(line):
    return json.loads(run(line + " --format json"))


def listed(line):
    return [(row["item"], row["score"]) for row in rows(line)]


def fits():
    return list(map(float, Path("fits").read_text().split()))


def test_its_option_has_a_flag_help_and_checks():
    assert re.search(r"For votes:\s+--thrift T +Discount busy users.+0.0", run("recommend -h"))
    assert "--thrift must be a finite number from 0 to 1" in run(f"{QUERY} --thrift 2", 2)
    assert "use --algo votes" in run("recommend --user B --thrift 1", 2)


def test_the_cache_serves_only_the_same_option():
    for _ in range(2):
        assert listed(QUERY) == PLAIN
        assert listed(f"{QUERY} --thrift 1") == THRIFTY
    assert fits() == [0, 1]


def test_a_saved_model_keeps_the_option():
    run("fit --algo votes --thrift 1 -o m.cfrec")
    assert listed("recommend --user B --model m.cfrec") == THRIFTY
    assert rows("explain --user B --item d --model m.cfrec")[0]["contribution"] == THRIFTY[2][1]
    assert "fitted with --thrift 1" in run(f"{QUERY} --model m.cfrec --thrift 0", 2)
    assert fits() == [1]


def test_a_release_without_the_model_says_to_upgrade(cfrec):
    run("fit --algo votes -o m.cfrec")
    cfrec.error("recommend --user B --model m.cfrec", "m.cfrec", "Upgrade cfrec")


def test_workers_share_one_fit():
    write("ratings.csv", as_csv(random_rows(1)))
    line = "recommend --all-users --algo votes --thrift 1 --no-cache --jobs"
    assert rows(f"{line} 2") == rows(f"{line} 1") != []
    assert fits() == [1, 1]


def test_evaluate_gives_the_option_to_that_model_alone():
    write("test.csv", "user,item\nB,e\n")
    table = rows("evaluate --algo votes,usercf --thrift 1 --test test.csv")
    assert [row["settings"] for row in table] == [None, "--thrift 1", None]
    assert [row["mrr"] for row in table[:2]] == pytest.approx([1 / 3, 1 / 2])


def test_tune_tries_its_steps():
    write("ratings.csv", as_csv(random_rows(1)))
    assert rows("tune --algo votes --trials 5 -o m.cfrec")[-1]["algo"] == "votes"
    assert fits()[:2] == [0, 0.5]


def test_python_takes_the_keyword():
    model = "cfrec.Recommender(cfrec.load('ratings.csv'), 'votes', thrift=1)"
    script = f"import cfrec, json, votes; print(json.dumps({model}.recommend('B')))"
    found = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert [tuple(row[2:4]) for row in found] == THRIFTY


def test_only_the_registry_knows_one_model_from_another():
    source = ROOT / "src/cfrec"
    # A migration speaks of the names in old files, whatever the models are called today.
    exempt = {source / "models/registry.py", source / "store/migrations.py"}
    exempt |= set(source.glob("models/auto/*.py"))  # which is made of the others
    exempt |= set(source.glob("clicks/**/*.py"))  # which has an fm of its own
    for path in set(source.rglob("*.py")) - exempt:
        others = MODELS.keys() - {path.stem, path.parent.name}
        modules = {f"cfrec.models.{algo}" for algo in others}
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{alias.name}".split(".") for alias in node.names)
                assert not {".".join(parts[:3]) for parts in names} & modules, path
            elif isinstance(node, ast.Constant):  # these are also a fallback and an engine
                assert node.value not in others - {POPULAR.algo, "auto"}, (path, node.lineno)
            elif isinstance(node, ast.Compare | ast.MatchValue):
                values = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
                assert not values & MODELS.keys() - {"auto"}, (path, node.lineno)
