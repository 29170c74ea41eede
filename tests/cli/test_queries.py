"""Today's items, the bestsellers, new titles, and one process that answers any query."""

import json
import subprocess

import pytest

from helpers import CFREC, T, needs_numpy, real, run, write

CATALOG = "item,title,genres\na,Ale,drink\nb,Bun,food\nc,Cod,food\nd,Dip,food|drink\ne,Egg,\n"


@pytest.fixture(autouse=True)
def shop(own_folder):
    write("ratings.csv", T)
    write("catalog.csv", CATALOG)


def items(cfrec, line, column="item"):
    return "".join(row[column] for row in cfrec.rows(line))


def answers(cfrec, lines, options=""):
    text = b"\n".join(q if isinstance(q, bytes) else json.dumps(q).encode() for q in lines)
    result = cfrec(f"recommend --queries-from {write('q.jsonl', text)} {options}")
    return list(map(json.loads, result.stdout.splitlines()))


def listed(answer):
    return "".join(row["item"] for row in answer["items"])


def test_the_bestsellers_need_no_user(cfrec):
    assert items(cfrec, "recommend --algo popular --exclude b") == "acde"
    assert items(cfrec, "recommend --algo popular --catalog catalog.csv --max-per-genre 1") == "abe"
    cfrec("fit --algo itemcf -o m.cfrec")
    assert items(cfrec, "recommend --model m.cfrec --fallback popular --n 2") == "ab"
    cfrec.error("recommend --model m.cfrec", "--fallback popular", status=2)


def test_a_catalog_beside_a_model_renews_what_it_holds(cfrec):
    cfrec("fit --catalog catalog.csv -o m.cfrec")
    write("new.csv", "item,title\ne,Eel\nz,Zest\n")
    line = "recommend --model m.cfrec --user A --catalog new.csv"
    assert items(cfrec, line, "title") == "CodEel"
    assert items(cfrec, line + " --exclude-genre FOOD", "title") == "Eel"
    write("new.csv", "item,title\nz,Zest\n")
    cfrec.error(line, "new.csv has none of the model's items")


def test_an_excluded_title_that_matches_nothing_is_noted(cfrec):
    line = "recommend --user A --catalog catalog.csv --exclude "
    assert (items(cfrec, line + "cod"), cfrec(line + "cod").stderr) == ("e", "")
    assert "Not excluded: Unknown item 'Codd'" in cfrec(line + "Codd").stderr


@pytest.mark.parametrize("text", ["10,000 BC\n", "new\n10,000 BC\n"])
def test_a_title_with_a_comma_is_no_row_of_a_table(cfrec, text):
    write("ratings.csv", "user,item\nA,10\nA,11\n")
    write("catalog.csv", 'item,title\n10,Heat\n11,"10,000 BC"\n')
    line = "recommend --algo popular --catalog catalog.csv --only-from "
    assert items(cfrec, line + write("only.txt", text)) == "11"


def test_similar_takes_the_filters(cfrec):
    write("stock.csv", "name,sku\nCod,c\nEgg,e\n")
    rows = cfrec.rows("similar --all-items --n 1 --only-from stock.csv")
    assert [row["item"] + row["neighbour"] for row in rows] == ["ac", "be", "ce", "dc", "ec"]
    cfrec.error("similar --user A --exclude a", "--exclude filters items", status=2)


def test_with_a_fallback_the_unknown_is_passed_over(cfrec):
    line = "recommend --algo itemcf --user B --liked b"
    assert items(cfrec, line) == "de"
    cfrec.error(line + " --liked new", "'new'")
    result = cfrec(line + " --liked new --fallback popular")
    assert result.stdout == cfrec(line).stdout
    assert "Passed over 1 unknown item: 'new'" in result.stderr
    result = cfrec("recommend --user Z --liked b --fallback popular")
    assert result.stdout == cfrec("recommend --liked b --fallback popular").stdout.replace(
        "visitor", "Z"
    )
    assert "unknown user 'Z'" in result.stderr
    cfrec.error("recommend --all-users --disliked b", "with one --user", status=2)


def test_a_peers_part_is_shared_among_the_visitors_items(cfrec):
    # A has a and b, and D has c; both have d.
    parts = cfrec.pairs("explain --liked a --liked b --liked c --item d", "because", "contribution")
    assert dict(parts) == pytest.approx({"a": 1 / 3, "b": 1 / 3, "c": 1 / 3})


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ({"user": "A", "n": None}, "--user A"),
        ({"user": "B", "liked": ["b"], "disliked": ["d"]}, "--user B --liked b --disliked d"),
        ({"liked": {"a": 1}, "exclude": ["d", 7], "n": 1}, "--liked a --exclude d --n 1"),
        ({"liked": ["a"], "genres": ["Drink"]}, "--liked a --genre drink"),
        ({"user": "Z", "only": ["b", "c"]}, "--user Z --exclude a --exclude d --exclude e"),
        ({}, ""),
    ],
)
def test_a_query_is_answered_as_its_options_are(cfrec, engine, query, line):
    options = "--algo itemcf --catalog catalog.csv --fallback popular --exclude b"
    rows = cfrec.rows(f"recommend {line} {options}")
    expected = [{key: row[key] for key in ("item", "score", "source", "title")} for row in rows]
    assert expected
    assert answers(cfrec, [query], options) == [{"items": expected}]


def test_similar_items_can_be_asked_for(cfrec):
    queries = [{"similar_to": "a", "n": 2}, {"similar_to": "a"}, {"similar_to": "new", "n": 1}]
    near, filled, new = answers(cfrec, queries, "--exclude b --fallback popular")
    assert near == {"items": [{"item": i, "score": 0.5, "source": "usercf"} for i in "cd"]}
    assert listed(filled) == "cde"
    assert (listed(new), new["note"]) == ("a", "Passed over 1 unknown item: 'new'.")


def test_a_bad_query_gets_an_error_line_and_the_next_is_answered(cfrec):
    bad = [
        (b"{oops", "not JSON"),
        (b"", "not JSON"),
        (b'{"user": "\xff"}', "UTF-8"),
        (b"[" * 100_000, "not JSON"),
        (b'{"n": ' + b"9" * 5000 + b"}", "not JSON"),
        (b" " * 2_500_000 + b"{}", "limit"),
        (b'{"liked": {"a": NaN}}', "rating"),
        ({"liked": {"a": 10**400}}, "rating"),
        (["A"], "object"),
        ({"usr": "A"}, "'usr'"),
        ({"user": "Z"}, "'Z'"),
        ({"user": "\ud800"}, "Unknown user"),
        ({"user": True}, "user must"),
        ({"liked": "a"}, "liked must"),
        ({"liked": ["new"]}, "'new'"),
        ({"user": "A", "only": [["a"]]}, "only must"),
        ({"user": "A", "n": 10**9}, "n must"),
        ({"user": "A", "n": 0}, "n must"),
        ({"user": "A", "genres": ["food"]}, "genres"),
        ({"user": "A", "similar_to": "a"}, "similar_to"),
        ({}, "Name either"),
        ({"user": "Z"}, "use liked or --fallback popular."),
    ]
    found = answers(cfrec, [line for query, _ in bad for line in (query, {"user": "A"})])
    assert [listed(answer) for answer in found[1::2]] == ["ce"] * len(bad)
    for (_, fragment), answer in zip(bad, found[::2]):
        assert fragment in answer["error"]


def test_a_coprocess_answers_at_once_and_takes_up_a_new_model():
    run("fit", "-o", "m.cfrec", check=True)
    command = [*CFREC, "recommend", "--model", "m.cfrec", "--queries-from", "-", "-q"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask():
            process.stdin.write(b'{"user": "A"}\n')
            process.stdin.flush()
            return listed(json.loads(process.stdout.readline()))

        assert ask() == "ce"
        write("ratings.csv", "user,item\nA,a\nB,a\nB,z\n")
        run("fit", "-o", "m.cfrec", check=True)
        assert ask() == "z"
    assert process.returncode == 0


@pytest.mark.parametrize(
    "algo", ["usercf", "itemcf", *(pytest.param(a, marks=needs_numpy) for a in ("fm", "ease"))]
)
def test_half_a_star_for_two_films_keeps_the_third_out_of_the_top_ten(cfrec, algo):
    fan = "".join(f"{film},5\n" for film in (2571, 260, 1196, 58559, 2959, 6539, 3578, 4306))
    line = f"recommend --data {real('ml-latest-small')} --algo {algo} --history fan.csv"
    write("fan.csv", "item,rating\n" + fan)
    assert "7153" in dict(cfrec.pairs(line))
    write("fan.csv", "item,rating\n" + fan + "4993,0.5\n5952,0.5\n")
    top_ten = dict(cfrec.pairs(line))
    assert len(top_ten.keys() - {"4993", "5952", "7153"}) == 10
