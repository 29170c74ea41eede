"""Whoever does what an error says gets the right reading or another error, never a wrong one."""

import re
import shlex

import pytest

import cfrec
from exports import EXPORTS
from helpers import CASES, write

ROLES = ("user", "item", "rating")
VALUE = r"(?:\d+|none|yes|no|baskets|adjacency|matrix|tab|space)\b|'.+?'"
OPTION = rf"--(skip-bad-lines|[a-z]+-col|layout|has-header|sep|quotes)(?: ({VALUE}))?"


def outcome(options):
    try:
        data = cfrec.load("f.csv", **options)
    except cfrec.CfrecError as error:
        return str(error)
    index = data.interactions
    return (len(index.users), len(index.items), len(index)), index.ratings is not None


def advised(message, export):
    """Each option that a message names; where it asks for a column, with the owner's answer."""
    answers = dict(zip(ROLES, export.columns or ()))
    asked = {}
    for name, value in re.findall(OPTION, message):
        field = name.replace("-", "_")
        if name == "skip-bad-lines":
            yield {field: True}
        elif value:
            yield {field: {"yes": True, "no": False}.get(value, shlex.split(value)[0])}
        else:
            assert name.endswith("-col"), f"--{name} is advised without a value: {message}"
            if name[:-4] in answers:
                asked[field] = answers[name[:-4]]
    if asked:
        yield asked


def readings(export):
    """Every reading that some chain of advice ends in, and the errors on the way."""
    write("f.csv", export.text)
    waiting, seen, found, errors = [{}], [], [], []
    while waiting:
        options = waiting.pop()
        if options not in seen:
            seen.append(options)
            result = outcome(options)
            if isinstance(result, str):
                errors.append((options, result))
                waiting += [options | more for more in advised(result, export)]
            else:
                found.append((options, result))
    return found, errors


@pytest.mark.parametrize("name", EXPORTS)
def test_advice_leads_to_the_right_reading_and_to_no_other(name):
    export = EXPORTS[name]
    found, errors = readings(export)
    for options, (counts, rated) in found:
        assert counts == export.counts, (options, errors)
        assert rated == (export.rated and options.get("rating_col") != "none"), (options, errors)
    assert bool(found) == bool(export.counts), errors
    assert not (export.unasked and errors)


def test_every_case_without_a_plain_header_is_followed():
    texts = {export.text.encode() for export in EXPORTS.values()}
    for path in CASES.iterdir():
        content = path.read_bytes().replace(b"\r\n", b"\n")
        if content not in texts and not re.search("catalog|gbk", path.name):
            pairs = {tuple(line.split(",")[:2]) for line in content.decode().splitlines()[1:]}
            users, items = map(set, zip(*pairs))
            write("f.csv", content)
            assert outcome({})[0] == (len(users), len(items), len(pairs)), path.name
