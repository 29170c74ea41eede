import gzip
import os
import signal
import subprocess
from importlib.util import find_spec
from pathlib import Path
from shutil import copy

import pytest

import cfrec as api
from cfrec.data.narrowing import halved, restored
from helpers import (
    CASES,
    CFREC,
    ROOT,
    as_csv,
    contents,
    needs_linux,
    random_rows,
    run,
    wait_for,
    write,
)

HERE = Path(__file__).parent
UPDATE = "update --model m.cfrec -o m.cfrec"
SALES = "user,item,quantity\nann,tea,2\nann,jam,1\nbob,tea,4\n"
FORMAT_2 = {
    "usercf": "--title-col none --min-rating 2 --catalog names.csv",
    "itemcf": "--algo itemcf --repeats sum --fold-ids --where item!=i3",
    "popular": "--algo popular --half-life 3d",
    "next": "--algo next",
    "again": "--algo again",
    "auto": "--algo auto",
    "ease": "--algo ease",
    "fm": "--algo fm --factors 2 --item-features names.csv",
}


def held():
    return contents(api.open_model("m.cfrec").data)


@pytest.fixture
def shop(cfrec):
    cfrec(f"fit --data {write('monday.csv', SALES)} --rating-col quantity -o m.cfrec")
    return held()


def test_returns_turn_a_sum_negative_and_purchases_turn_it_back(cfrec, shop):
    cfrec(f"{UPDATE} --data {write('b.csv', as_csv([('ann', 'tea', -5)], 'user,item,quantity'))}")
    assert ("ann", "tea") not in held()
    cfrec(f"{UPDATE} --data {write('c.csv', as_csv([('ann', 'tea', 7)], 'user,item,quantity'))}")
    assert held()["ann", "tea"] == 4


@pytest.mark.parametrize("name", ["monday.csv", "copy.csv", "monday.csv.gz"])
def test_the_same_file_adds_nothing(cfrec, shop, name):
    write(name, gzip.compress(SALES.encode()) if name.endswith("gz") else SALES)
    said = cfrec(f"{UPDATE} --data {name}").stderr
    assert "Nothing is added" in said or "has no new rows" in said
    assert held() == shop


def test_two_copies_of_a_new_file_count_once(cfrec, shop):
    new = "user,item,quantity\nann,tea,10\n"
    cfrec(f"{UPDATE} --data {write('a.csv', new)} --data {write('b.csv', new)}")
    assert held()["ann", "tea"] == 12


def test_a_grown_file_adds_its_new_rows_and_no_forgotten_one(cfrec, shop):
    cfrec(f"{UPDATE} --forget-user bob")
    for more, tea in (("ann,tea,10\n", 12), ("ann,tea,10\nann,tea,0.5\n", 12.5)):
        write("monday.csv", SALES + more)
        assert "has grown by 1 row" in cfrec(f"{UPDATE} --data monday.csv").stderr
        assert held() == {("ann", "tea"): tea, ("ann", "jam"): 1}


def test_a_corrected_file_is_refused_but_a_new_one_may_take_an_old_name(cfrec, shop):
    write("monday.csv", SALES.replace("4", "44"))
    cfrec.error(f"{UPDATE} --data monday.csv", "has been changed since", "count twice")
    write("monday.csv", "user,item,quantity\ncy,tea,1\nann,tea,2\n")
    cfrec(f"{UPDATE} --data monday.csv")
    assert held() == shop | {("cy", "tea"): 1, ("ann", "tea"): 4}


def test_an_edit_that_keeps_the_size_is_noticed_anywhere_in_the_file(cfrec):
    lines = ["user,item,rating\n", *(f"u{row},tea,1\n" for row in range(12_000))]
    write("monday.csv", "".join(lines))
    cfrec("fit --data monday.csv --algo popular -o m.cfrec")
    for at in range(1, len(lines), 2399):
        write("monday.csv", "".join([*lines[:at], lines[at].replace(",1", ",2"), *lines[at + 1 :]]))
        cfrec.error("update --model m.cfrec --data monday.csv -o m.cfrec", "has been changed since")


def test_a_file_that_a_person_was_erased_from_adds_nothing(cfrec, shop):
    write("monday.csv", SALES.replace("bob,tea,4\n", ""))
    assert "adds nothing" in cfrec(f"{UPDATE} --data monday.csv --forget-user bob").stderr
    assert held() == {("ann", "tea"): 2, ("ann", "jam"): 1}


def test_a_corrected_file_of_baskets_is_refused(cfrec):
    baskets = "".join(f"tea,a{n},b{n}\n" for n in range(20))
    cfrec(f"fit --data {write('a.txt', baskets)} --layout baskets -o m.cfrec")
    cfrec.error(f"{UPDATE} --data {write('a.txt', baskets.replace('b7', 'c7'))}", "count twice")


def test_a_folder_gives_only_its_new_days(cfrec):
    os.mkdir("days")
    reading = "--rating-col quantity --where quantity>0"
    write("days/1.csv", SALES)
    write("days/names.csv", "item,title\ntea,Assam\n")
    cfrec(f"fit --data days --catalog days/names.csv {reading} -o m.cfrec")
    write("days/2.csv", "user,item,quantity\nann,tea,-1\n")
    write("days/3.csv", "user,item,quantity\nann,tea,3\n")
    for said in ("Added 1 row", "Nothing is added from days/1.csv and 2 other files"):
        assert said in cfrec(f"{UPDATE} --data days").stderr
        assert held()["ann", "tea"] == 5
    cfrec.error(f"{UPDATE} --data days --where quantity>1", "'quantity>0'", status=2)
    new = write("b.csv", "user,item,units\nann,tea,1\nann,tea,-4\n")
    cfrec(f"{UPDATE} --data {new} --where units>0 --rating-col units")
    assert held()["ann", "tea"] == 6


def test_a_new_event_may_get_a_weight_and_an_old_one_keeps_its_own(cfrec):
    write("a.csv", "user,item,event\nann,tea,view\n")
    cfrec("fit --data a.csv --event-col event --event-weights view=1 -o m.cfrec")
    line = f"{UPDATE} --event-col event --data " + write("b.csv", "user,item,event\nann,tea,buy\n")
    cfrec.error(f"{line} --event-weights view=2,buy=5", "would change", status=2)
    cfrec(f"{line} --event-weights view=1,buy=5")
    assert held() == {("ann", "tea"): 6}


def test_baskets_are_numbered_on(cfrec):
    write("a.txt", "tea,jam\njam,egg\n")
    cfrec("fit --data a.txt --layout baskets -o m.cfrec")
    write("a.txt", "tea,jam\njam,egg\negg,ham\n")
    cfrec(f"{UPDATE} --data a.txt --data {write('b.txt', 'ham,tea')}")
    assert held() == contents(api.load(["a.txt", "b.txt"], layout="baskets"))
    assert len({user for user, _ in held()}) == 4


@pytest.mark.parametrize(
    ("first", "second", "rating"),
    [
        ("13/01/2024", "02/01/2024", 1),  # the model remembers that the day comes first
        ("03/02/2024", "14/01/2024", 1),  # only the new file shows it
        ("2024-01-05", "2024-01-06", 5),
        ("", "2024-01-06", 5),
        ("20240105", "1700000000", 1),
        ("Jan 7 2024", "20240106", 1),
    ],
)
def test_the_latest_rating_goes_by_time(cfrec, first, second, rating):
    head = "user,item,rating,date"
    write("a.csv", as_csv([("u", "i", 1, first), ("v", "i", 2, first or second)], head))
    cfrec("fit --data a.csv -o m.cfrec")
    cfrec(f"{UPDATE} --data {write('b.csv', as_csv([('u', 'i', 5, second)], head))}")
    assert held()["u", "i"] == rating


@pytest.mark.parametrize("cell", ["1700000000", "2024-01-31T18:30:00.5", "31 März", "7", ""])
@pytest.mark.parametrize("count", [1, 2, 70_001])
def test_the_cells_of_times_are_kept_as_they_are(cell, count):
    texts = ["\0".join([cell] * count), cell]
    assert "\0".join(restored(halved(texts))) == "\0".join(texts)


def test_reading_options_are_remembered_and_may_follow_the_export(cfrec):
    write("a.csv", "p;q;r\nann;tea;x\n".encode("utf-16"))
    cfrec(
        "fit --data a.csv --encoding utf-16 --user-col p --item-col q --rating-col none -o m.cfrec"
    )
    cfrec(f"{UPDATE} --data " + write("b.csv", "r;q;p\nx;jam;bob\n".encode("utf-16")))
    cfrec(f"{UPDATE} --item-col s --data " + write("c.csv", "s;p\negg;cy\n".encode("utf-16")))
    cfrec(f"{UPDATE} --data " + write("d.csv", "s;p\nham;di\n".encode("utf-16")))
    assert set(held()) == {("ann", "tea"), ("bob", "jam"), ("cy", "egg"), ("di", "ham")}


@pytest.mark.parametrize(
    ("words", "said", "status"),
    [
        ("--repeats max", "would change what the rows mean", 2),
        ("--fold-ids", "would change what the rows mean", 2),
        ("--rating-col price", "means something else", 1),
        ("--rating-col none", "has ratings", 1),
        ("--item-features b.csv", "takes no features", 2),
        ("--forget-user nobody", "no user 'nobody' to forget", 1),
        ("--forget-item tea --forget-item jam", "every row", 1),
    ],
)
def test_a_refusal_leaves_the_model(cfrec, shop, words, said, status):
    before = Path("m.cfrec").read_bytes()
    write("b.csv", "user,item,quantity,price\ncy,tea,1,9.5\n")
    cfrec.error(f"{UPDATE} --data b.csv {words}", said, status=status)
    assert Path("m.cfrec").read_bytes() == before


def test_only_the_model_may_be_written_over(cfrec, shop):
    cfrec.error("update --model m.cfrec --data monday.csv -o monday.csv", "an input", status=2)
    cfrec.error(UPDATE, "Nothing to do", status=2)


def test_forgetting_leaves_no_trace_and_an_id_may_come_again(cfrec):
    rows = "Zelda,tea,1,1700000000\nZELDA,Poison,2,1700000001\n"
    rows += "Zelda,,3,1700000000\nann,Poison,3,1700000002\n"
    write("Zelda.csv", f"user,item,rating,time\nann,tea,4,1700000003\n{rows}")
    write("names.csv", "item,title\nPoison,Arsenic\ntea,Tea\n")
    cfrec("fit --data Zelda.csv --catalog names.csv --skip-bad-lines --min-rating 2 -o m.cfrec")
    assert all(word in Path("m.cfrec").read_bytes() for word in (b"Zelda", b"Poison", b"Arsenic"))
    cfrec(f"{UPDATE} --forget-user Zelda --forget-user ZELDA --forget-item Poison")
    content = Path("m.cfrec").read_bytes().lower()
    assert not any(word in content for word in (b"zelda", b"poison", b"arsenic"))
    cfrec(f"{UPDATE} --data Zelda.csv --data {write('b.csv', as_csv([('Zelda', 'jam', 5)]))}")
    assert held() == {("ann", "tea"): 4, ("Zelda", "jam"): 5}


def test_a_new_catalogue_replaces_the_old(cfrec, shop):
    cfrec(f"{UPDATE} --catalog " + write("names.csv", "item,title\ntea,Assam\negg,Egg\n"))
    cfrec(f"{UPDATE} --data " + write("b.csv", "user,item,quantity\ncy,egg,1\n"))
    assert list(api.open_model("m.cfrec").data.catalog["title"]) == ["Egg", "", "Assam"]


@needs_linux
@pytest.mark.parametrize("private", ["m.cfrec", "b.csv"])
def test_the_result_is_no_more_open_than_the_model_or_the_new_files(cfrec, shop, private):
    write("b.csv", "user,item,quantity\ncy,egg,1\n")
    for name in ("m.cfrec", "b.csv"):
        os.chmod(name, 0o600 if name == private else 0o644)
    cfrec("update --model m.cfrec --data b.csv -o new.cfrec")
    assert os.stat("new.cfrec").st_mode & 0o777 == 0o600


@needs_linux
def test_a_killed_update_leaves_the_model(cfrec, shop):
    before = Path("m.cfrec").read_bytes()
    write("b.csv", as_csv(random_rows(1, 6000, 900, 60000), "user,item,quantity"))
    with subprocess.Popen([*CFREC, *UPDATE.split(), "--data", "b.csv", "--jobs", "1"]) as process:
        wait_for(lambda: list(Path().glob(".m.cfrec.*.part")))
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert Path("m.cfrec").read_bytes() == before


@pytest.mark.parametrize("name", FORMAT_2)
def test_format_2_opens_and_is_updated(cfrec, name):
    """Each was saved from 1.csv, in its own folder, with these options."""
    if name in ("fm", "ease") and not find_spec("numpy"):
        pytest.skip("needs the models extra")
    for file in ("1.csv", "2.csv", "names.csv"):
        copy(HERE / "format-2" / file, file)
    copy(HERE / f"format-2/{name}.cfrec", "m.cfrec")
    line, refit = "recommend --all-users", f"--data 1.csv {FORMAT_2[name]}"
    if name not in ("fm", "ease"):  # whose last digits may differ between machines
        assert cfrec.rows(f"{line} --model m.cfrec") == cfrec.rows(f"{line} {refit}")
    cfrec(f"{UPDATE} --data 1.csv --data 2.csv")
    assert cfrec.rows(f"{line} --model m.cfrec") == cfrec.rows(f"{line} {refit} --data 2.csv")


def test_a_tuned_model_is_updated_from_a_pipe(cfrec):
    write("a.csv", as_csv(random_rows(3)))
    cfrec("tune --data a.csv --algo itemcf --trials 2 -o m.cfrec")
    before = held()
    for _ in range(2):
        piped = as_csv([("new", "tea", 4)]).encode()
        assert run(*UPDATE.split(), "--data", "-", input=piped).returncode == 0
        assert held() == before | {("new", "tea"): 4}


def test_from_python():
    model = api.Recommender(api.from_rows([("ann", "tea", 2), ("bob", "tea", 1)], repeats="sum"))
    new = api.update(model, write("b.csv", as_csv([("ann", "tea", 3)])), forget_users="bob")
    assert contents(new.data) == {("ann", "tea"): 5}
    api.save(new, "m.cfrec")
    assert os.name != "posix" or os.stat("m.cfrec").st_mode & 0o077 == 0
    api.save(api.update("m.cfrec", write("c.csv", as_csv([("cy", "jam", 1)]))), "m.cfrec")
    assert held() == {("ann", "tea"): 5, ("cy", "jam"): 1}
    with pytest.raises(api.DataError, match="cannot be updated"):
        api.update(api.Recommender(api.load("b.csv", updatable=False)), "c.csv")


def test_rows_that_the_index_holds_are_not_stored_again():
    write("a.csv", as_csv((user, item, 3) for user in range(100) for item in range(100)))
    for name, updatable in (("m.cfrec", True), ("bare.cfrec", False)):
        api.save(api.Recommender(api.load("a.csv", updatable=updatable), "popular"), name)
    assert 0 < os.path.getsize("m.cfrec") - os.path.getsize("bare.cfrec") < 1000


@pytest.mark.parametrize(
    ("fixture", "old", "new"),
    [
        *(
            (algo, ROOT / "data/interests.csv", "0,Go\n99,Python\n")
            for algo in ("usercf", "itemcf")
        ),
        *(
            (f"thumbs-{algo}", CASES / "05-thumbs.csv", "a,awful,1\n")
            for algo in ("usercf", "popular")
        ),
    ],
)
def test_format_1_is_updated_and_says_what_it_lacks(cfrec, fixture, old, new):
    copy(HERE / f"format-1/{fixture}.cfrec", "m.cfrec")
    write("new.csv", old.read_text().splitlines()[0] + "\n" + new)
    assert "format 1" in cfrec(f"{UPDATE} --data new.csv --quiet").stderr
    settings = api.open_model("m.cfrec").settings
    refit = f"--data {old} --data new.csv --algo {settings.algo} {' '.join(settings.words())}"
    line = "recommend --all-users"
    assert cfrec.rows(f"{line} --model m.cfrec") == cfrec.rows(f"{line} {refit}")
