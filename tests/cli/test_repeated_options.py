from pathlib import Path

import click
import pytest

from cfrec.cli import COMMANDS, cli
from cfrec.cli.command import Command
from helpers import write


@pytest.mark.parametrize(
    ("line", "fragments"),
    [
        ("recommend --demo --user 0 --n 3 --n 4", ["--n takes one value", "'3', '4'"]),
        ("recommend --demo --user 0 --algo=itemcf --algo usercf", ["--algo takes one"]),
        ("recommend --demo --user 0 --only-from a --only-from b", ["--only-from takes one"]),
        ("recommend --demo --user 0 --k x --k 3", ["'x' is not a valid"]),
        ("fit --demo -o a.cfrec --output b.cfrec", ["--output takes one"]),
        ("explain --demo --user 0 --user 1 --item R", ["--user takes one"]),
        ("evaluate --demo --test a.csv --test b.csv", ["--test takes one"]),
        ("stats --demo --catalog a.csv --catalog b.csv", ["--catalog takes one"]),
    ],
)
def test_two_values_for_one_option_are_refused(cfrec, line, fragments):
    cfrec.error(line, *fragments, status=2)


def test_the_same_value_twice_is_one(cfrec):
    assert len(cfrec.rows("recommend --demo --demo --user 0 --n 3 --n 03")) == 3


def test_lists_merge(cfrec):
    apart = cfrec.rows("evaluate --demo --algo usercf --k 2,3 --algo itemcf --k 3,4")
    assert apart == cfrec.rows("evaluate --demo --algo usercf,itemcf --k 2,3,4")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_that_takes_values_has_the_check(name):
    top = cli.get_command(click.Context(cli), name)
    for command in [top, *getattr(top, "commands", {}).values()]:
        valued = [p for p in command.params if isinstance(p, click.Option) and not p.is_flag]
        assert isinstance(command, Command) or not valued


def test_a_short_option_may_be_the_value_of_another(cfrec):
    write("log.csv", "user,item\n-q,tea\nann,tea\nann,-o\n")
    cfrec("recommend --data log.csv --user -q -q -o out.csv")
    assert "-o," in Path("out.csv").read_text()
    assert "-o" in cfrec("search --data log.csv -q -- -o").stdout
