import json
import os
import struct
from pathlib import Path

import pytest

from cfrec import DataError, open_model
from cfrec.store import archive
from helpers import ALGOS, CASES, ROOT, as_csv, needs_numpy, random_rows, write
from oracle import Oracle

FIXTURES = Path(__file__).parent / "format-1"


@pytest.fixture
def fitted(cfrec):
    rows = random_rows(1)
    write("ratings.csv", as_csv(rows))
    write(
        "names.csv",
        as_csv({(item, f"Title {item}", "g") for _, item, _ in rows}, "item,title,genre"),
    )
    cfrec("fit --algo itemcf --k 8 --min-rating 2 --normalize sum --catalog names.csv -o m.cfrec")
    return Path("m.cfrec").read_bytes()


@pytest.mark.parametrize(
    ("line", "k"),
    [
        ("recommend --all-users --fallback popular --genre g", 8),
        ("recommend --all-users", 3),
        ("recommend --liked 0", 3),
        ("explain --user 20 --item 0", 8),
        ("similar --all-items --n 20", 3),
        ("similar --all-users", 8),
    ],
)
def test_a_model_needs_no_ratings_and_serves_any_smaller_k(cfrec, fitted, line, k):
    settings = f"--algo itemcf --k {k} --min-rating 2 --normalize sum"
    expected = cfrec(f"{line} {settings} --catalog names.csv").stdout
    os.unlink("ratings.csv")
    assert cfrec(f"{line} --model m.cfrec --k {k}").stdout == expected
    assert cfrec(f"{line} --model m.cfrec {settings}").stdout == expected
    assert expected.count("\n") > 1


@pytest.mark.parametrize(
    "option", ["--k 9", "--algo usercf", "--binary", "--min-rating 3", "--sep ,"]
)
def test_an_option_that_contradicts_the_model_is_an_error(cfrec, fitted, option):
    cfrec.error(f"recommend --model m.cfrec --user 0 {option}", option.split()[0], status=2)


def test_truncated_foreign_and_newer_files(cfrec, fitted):
    for content, fragment in [
        *((fitted[:size], "truncated") for size in (10, 100, len(fitted) - 1)),
        (fitted + b"\0", "damaged"),
        (b"", "not a cfrec model"),
        (b"user,item\n", "not a cfrec model"),
        (fitted[:8] + struct.pack("<I", archive.VERSION + 1) + fitted[12:], "newer"),
    ]:
        cfrec.error(f"recommend --user 0 --model {write('bad', content)}", "bad", fragment)
    cfrec.error("recommend --user 0 --data m.cfrec", "--model")


@pytest.mark.parametrize("newer", [{"algo": "later"}, {"later": 1}, {"normalize": "later"}])
def test_a_model_or_option_of_a_newer_release(cfrec, fitted, newer):
    facts, arrays = archive.read("m.cfrec")
    facts |= {"cfrec": "99.0", "settings": facts["settings"] | newer}
    with open("new", "wb") as file:
        archive.write(file, archive.Archive(facts, arrays))
    cfrec.error("recommend --user 0 --model new", "new was saved by cfrec 99.0", "Upgrade")


def test_a_sound_file_of_a_newer_format(cfrec, fitted, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "VERSION", 99)
        cfrec("fit -o new.cfrec")
    cfrec.error("stats --model new.cfrec", "format 99, from a newer cfrec;", "Upgrade")


def test_an_option_that_the_model_ignores_is_still_checked(cfrec, fitted):
    cfrec.error("recommend --user 0 --model m.cfrec --seed -1", "--seed must be", status=2)


def layout(content):
    """Where each section starts, read as docs/model-file.md describes."""
    header_size, blocks = struct.unpack_from("<II", content, 12)
    sections = json.loads(content[24 : 24 + header_size])["sections"]
    body = 24 + header_size + 4 * blocks
    starts = {name: body + offset for name, (_, offset, _, _) in sections.items()}
    return {"header": 30, "checksum": 20, "block checksums": body - 1, **starts}


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def test_a_flipped_byte_in_any_section_is_never_served(cfrec, fitted):
    query, refused = "recommend --user 20 --model", 0
    expected = cfrec(f"{query} m.cfrec").stdout
    for at in layout(fitted).values():
        write("bad", flipped(fitted, at))
        cfrec.error("recommend --all-users --model bad", "damaged")
        try:
            rows = open_model("bad").recommend("20")
        except DataError:
            refused += 1
        else:
            assert rows == open_model("m.cfrec").recommend("20")
            assert cfrec(f"{query} bad").stdout == expected
    assert 10 < refused < len(layout(fitted))  # a query reads most sections, and not all


def test_a_query_verifies_only_the_blocks_it_reads():
    from array import array

    with open("a", "wb") as file:
        archive.write(file, archive.Archive({}, {"numbers": array("I", range(20_000))}))
    content = Path("a").read_bytes()
    write("a", flipped(content, layout(content)["numbers"] + archive.BLOCK_SIZE))
    numbers = archive.read("a", lazy=True).arrays["numbers"]
    assert (numbers[4095], list(numbers[8192:8194]), numbers[-1]) == (4095, [8192, 8193], 19_999)
    for read in (lambda: numbers[4096], lambda: numbers[4000:4097], lambda: list(numbers)):
        with pytest.raises(DataError, match="damaged"):
            read()


@pytest.mark.parametrize("algo", ["usercf", "itemcf", "popular"])
def test_format_1_opens(algo):
    lines = (ROOT / "data/interests.csv").read_text().splitlines()[1:]
    oracle = Oracle([(*line.split(","), 1) for line in lines], algo, 5)
    model = open_model(FIXTURES / f"{algo}.cfrec")
    for user in list(oracle.seen):
        found = [(row.item, pytest.approx(row.score)) for row in model.recommend(user)]
        assert found == oracle.recommend(user)


@needs_numpy
@pytest.mark.parametrize("algo", ["fm", "ease"])
def test_format_1_opens_for_learned_models(algo):
    expected = json.loads((FIXTURES / f"{algo}.json").read_text())
    rows = open_model(FIXTURES / f"{algo}.cfrec").recommend("0", 3)
    assert [(r.item, pytest.approx(r.score)) for r in rows] == [
        (e["item"], e["score"]) for e in expected
    ]


@pytest.mark.parametrize("algo", [a for a in ALGOS if a not in ("next", "again", "auto")])
def test_format_1_follows_todays_rule_for_dislikes(cfrec, algo):
    """Each was saved from 05-thumbs.csv with k 1."""
    line = f"recommend --all-users --algo {algo} --k 1"
    found = cfrec.rows(f"{line} --model {FIXTURES}/thumbs-{algo}.cfrec")
    assert found == cfrec.rows(f"{line} --data {CASES}/05-thumbs.csv")
    assert "awful" not in {row["item"] for row in found}


def test_a_format_1_peer_that_adds_nothing_gives_up_its_place(cfrec):
    """Saved from 03-rebuy.csv and the rows `d,x` and `d,z`, with k 1."""
    assert cfrec.pairs(f"recommend --user a --model {FIXTURES}/twins.cfrec") == [("z", 0.5)]
    assert cfrec.rows(f"similar --user a --model {FIXTURES}/twins.cfrec")[0]["neighbour"] == "b"
