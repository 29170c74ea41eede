"""Whoever does what an error says gets the right reading or another error, never a wrong one."""

import re
from ast import literal_eval

import pytest

from cfrec import CfrecError, DataError, load
from exports import EXPORTS, MANY, log
from helpers import CASES, write

ROLES = ("user", "item", "rating")
VALUE = r"\d+|True|False|'.+?'"
NAME = "skip_bad_lines|[a-z]+_col|layout(?! option)|has_header|sep|quotes(?==)"
OPTION = rf"\b({NAME})\b(?:=({VALUE}))?"


def outcome(options):
    try:
        data = load("f.csv", **options)
    except CfrecError as error:
        return str(error)
    index = data.interactions
    return (len(index.users), len(index.items), len(index)), index.ratings is not None


def advised(message, export):
    """Each option that a message names; where it asks for a column, with the owner's answer."""
    answers = dict(zip(ROLES, export.columns or ()))
    asked = {}
    for name, value in re.findall(OPTION, message):
        if value:
            yield {name: literal_eval(value)}
        else:
            assert name.endswith("_col"), f"{name} is advised without a value: {message}"
            if name[:-4] in answers:
                asked[name] = answers[name[:-4]]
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


@pytest.mark.parametrize(
    ("text", "advice", "time"),
    [
        ("user,item,time\na,x,01/02/1970\n", "date_order='dmy'", 31 * 86400),
        ("user,item,time\na,x,25570\n", "time_unit='excel'", 86400),
        ("user;item;rating;time\na;x;1,234;7\n", "decimal='point'", 7),
    ],
)
def test_advice_about_values_is_python(text, advice, time):
    with pytest.raises(DataError, match=advice):
        load(write("f.csv", text), times=True)
    name, value = advice.split("=")
    data = load("f.csv", times=True, **{name: literal_eval(value)})
    assert list(data.interactions.times) == [time]


@pytest.mark.parametrize(
    ("content", "in_python", "on_command_line"),
    [
        (b"\x89CFREC\r\n", "Open it with open_model().", "Open it with --model."),
        (b"\x28\xb5\x2f\xfd", "zstd. Unpack it first.", "zstd -dc FILE | cfrec ... --data -."),
        (
            b"a,b,c,d,e\n" * 2,
            "rating_col, which may be 'none'.",
            "--rating-col, which may be none.",
        ),
    ],
)
def test_each_front_end_gets_advice_that_it_can_follow(cfrec, content, in_python, on_command_line):
    write("f.csv", content)
    assert in_python in outcome({})
    cfrec.error("stats --data f.csv", on_command_line)


def test_a_stored_problem_is_spelled_by_whoever_meets_it(cfrec):
    write("f.csv", "user,item,rating,time\na,x,1,01/02/2024\na,x,2,03/04/2024\n")
    assert "--date-order dmy, mdy or ymd" in cfrec("stats --data f.csv").stderr
    with pytest.raises(DataError, match="date_order='dmy', 'mdy' or 'ymd'"):
        load("f.csv").interactions.trusted_ratings()


def test_a_fourth_column_is_the_time_only_if_it_gives_an_order():
    write("f.csv", log("{user},{item},{stars},{plays}", pairs=MANY))
    with pytest.raises(DataError, match=r"column 4 does not look like times.*time_col=4"):
        load("f.csv", times=True)
    assert load("f.csv", times=True, time_col=4).reading["columns"]["rating"] == "3"
    write("f.csv", "a,x,5,1\nb,x,3,1\na,y,4,2\nb,z,1,2\n")
    assert sorted(load("f.csv", times=True).interactions.times) == [1, 1, 2, 2]


@pytest.mark.parametrize("layout", ["baskets", "adjacency"])
def test_worded_answers_are_not_items(layout):
    rows = (f"p{n},Good,{('Bad', 'Fine')[n % 2]},Good,Fine\n" for n in range(6))
    write("f.csv", "Name,tea,jam,bun,egg\n" + "".join(rows))
    assert "answers and not items" in outcome({"layout": layout})


@pytest.mark.parametrize(("ratings", "noted"), [("101", True), ("111", False), ("105", False)])
def test_ratings_of_only_0_and_1_get_a_note(ratings, noted):
    write("f.csv", "user,item,rating\na,x,{}\na,y,{}\nb,x,{}\n".format(*ratings))
    assert any("min_rating=1" in note for note in load("f.csv").reading["notes"]) == noted


@pytest.mark.parametrize("ids", [("7", "7.0"), ("7.0", "7")])
def test_files_that_spell_a_number_differently_are_refused(ids):
    paths = [write(f"{at}.csv", f"user,item\n{user},tea\n") for at, user in enumerate(ids)]
    with pytest.raises(DataError, match=f"1.csv names the user '{ids[1]}'.* has '{ids[0]}'"):
        load(paths)


@pytest.mark.parametrize("encoding", [None, "utf-16"])
@pytest.mark.parametrize("user", ["ann", "zoë"])
def test_utf_16_without_a_mark_is_named(user, encoding):
    write("f.csv", f"user,item\n{user},tea\n".encode("utf-16-le"))
    assert "utf-16-le" in outcome({"encoding": encoding})


@pytest.mark.parametrize(
    ("name", "options", "fragment"),
    [
        ("99 for none", {"layout": "matrix"}, "'99' lies far off the scale"),
        ("sums like prices", {}, "add rating_col=3"),
    ],
)
def test_the_cause_or_the_way_on_is_named(name, options, fragment):
    write("f.csv", EXPORTS[name].text)
    assert fragment in outcome(options)
