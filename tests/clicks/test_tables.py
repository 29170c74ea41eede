"""Reading click logs, and what their columns become."""

import gzip
import json
from pathlib import Path
from random import Random

import pytest

import cfrec as api
from bench import click_logs
from click_helpers import HEADER, needs_clicks, shown, write_shown
from helpers import as_csv, write

pytestmark = needs_clicks

CLEAN = as_csv(shown(), HEADER)
FIT = "clicks fit --algo lr -o m.cfrec --data"


def chances(path, **options):
    return api.fit_clicks(path, "lr", **options).predict(write("clean.csv", CLEAN))


def relabelled(no, yes):
    return as_csv([((no, yes)[label], *rest) for label, *rest in shown()], HEADER)


def test_what_each_column_becomes():
    click_logs.write(10_000, 0.05, "log.csv")
    fields = api.fit_clicks("log.csv", "lr").encoder.fields
    assert " ".join(f"{field.column}:{field.kind}" for field in fields) == (
        "user_id:text item_id:text slot:number time:hour time:weekday price:number views:number "
        "views:text placement:number placement:text tags:list device:text query:text"
    )
    by_column = {field.column: field for field in reversed(fields)}
    assert list(by_column["slot"].starts) == list(range(10))
    assert max(by_column["price"].starts) < 1000  # some prices are millions
    assert (by_column["views"].words, len(by_column["tags"].words)) == ([""], 30)
    assert (by_column["query"].is_open, by_column["device"].is_open) == (True, False)


def test_roles_can_be_given_or_denied():
    model = api.fit_clicks(write_shown(), "lr", user_col="none", item_col=3, text_col="price")
    assert (model.roles, model.encoder.fields[-1].kind) == ({"item": "item"}, "text")


def test_a_time_is_its_hour_and_weekday_however_it_is_written():
    rng, rows = Random(0), []
    for day, hour in ((rng.randrange(1, 29), rng.randrange(24)) for _ in range(4000)):
        chance = 0.05 + 0.4 * (hour == 20) + 0.4 * (day % 7 == 6)  # 6 January 2024: a Saturday
        rows.append((int(rng.random() < chance), f"2024-01-{day:02} {hour:02}:15"))
    model = api.fit_clicks(write("log.csv", as_csv(rows, "click,at")), "lr")
    times = ["2025-03-01T20:59:00Z", "1 Mar 2025 8:00 pm", "1740859200", "2025-03-01 22:00+02:00"]
    *same, early, monday = model.predict(
        write("new.csv", "\n".join(["at", *times, "2025-03-01 19:59", "2025-03-03 19:59"]))
    )
    assert len(set(same)) == 1 and same[0] > early + 0.1 > monday + 0.3
    with pytest.raises(api.DataError, match="line 3, 'at': cannot read the time 'soon'"):
        model.predict(write("new.csv", "at\n2025-03-01\nsoon\n"))


LINES = CLEAN.splitlines(keepends=True)
FORMS = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes": "".join('"' + line[:-1].replace(",", '","') + '"\n' for line in LINES),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Export of clicks\n\n" + CLEAN,
    "blank rows": "".join([*LINES[:900], "\n,,,,,,\n", *LINES[900:], ",,,,,,\n"]),
    "header again": "".join([*LINES[:900], LINES[0], *LINES[900:]]),
    "index": "".join(f"{at - 1 if at else ''},{line}" for at, line in enumerate(LINES)),
    "row id": "".join(f"{at + 70 if at else 'n'},{line}" for at, line in enumerate(LINES)),
    "case and width": CLEAN.replace("phone", "Phone", 9).replace("desk,20", "\uff44esk,\uff120", 2),
    "thousands": as_csv([(*r[:4], f"{r[4]} 000", *r[5:]) for r in shown()], HEADER),
    "repeated ids": "".join(
        f"r{max(at, 9) if at else 'ef'},{line}" for at, line in enumerate(LINES)
    ),
    "money": as_csv([(*row[:-1], f"${row[-1]}") for row in shown()], HEADER),
    "lists": as_csv([(*r[:5], f'"{r[5].split("|")[::-1]}"', r[6]) for r in shown()], HEADER),
    "comma lists": as_csv(
        [(*r[:5], f'"{r[5].replace("|", ", ")}"', r[6]) for r in shown()], HEADER
    ),
    "json lines": "".join(json.dumps(dict(zip(HEADER.split(","), r))) + "\n" for r in shown()),
    **{yes: relabelled(no, yes) for no, yes in [("FALSE", "TRUE"), ("No", "Yes"), ("0.0", "1.0")]},
    "signs": relabelled("-1", "+1"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_result(form):
    path = write("log.csv", FORMS[form])
    assert api.fit_clicks(path, "lr").predict(path) == chances(write("clean.csv", CLEAN))


def test_frames_parquet_workbooks_and_folders_give_it_too():
    pandas = pytest.importorskip("pandas")
    frame, expected = pandas.read_csv(write_shown()), chances("shown.csv")
    frame.astype({"clicked": bool}).to_parquet("log.parquet")
    frame.to_excel("log.xlsx", index=False)
    Path("days").mkdir()
    frame[:700].to_csv("days/1.csv", index=False)
    frame[700:][frame.columns[::-1]].to_csv("days/2.csv", index=False, sep="\t")
    for data in (frame, "log.parquet", "log.xlsx", "days", ["days/1.csv", "days/2.csv"]):
        assert chances(data) == expected


def test_predict_matches_columns_by_name_and_keeps_every_row(cfrec):
    cfrec(f"{FIT} {write_shown()}")
    rows = [*shown(3, 1), (0, "new", "new", "watch", "old", "z", "1e9"), (0, *[""] * 6)]
    write("a.csv", as_csv(rows, HEADER))
    other = [(f"n{at}", *row[:0:-1]) for at, row in enumerate(rows)]
    write("b.csv", as_csv(other, "note,Price,genres,age,device,item,user"))
    found = cfrec.rows("clicks predict --model m.cfrec --data a.csv")
    assert found == cfrec.rows("clicks predict --model m.cfrec --data b.csv")
    assert [row["row"] for row in found] == [1, 2, 3, 4, 5]
    model = api.open_clicks("m.cfrec")
    alone = [model.predict(write("one.csv", as_csv([row], HEADER)))[0] for row in rows]
    assert [row["probability"] for row in found] == pytest.approx(alone, 1e-11)
    write("c.csv", "user,item,device,price\nu1,i1,desk,3\n")
    cfrec.error("clicks predict --model m.cfrec --data c.csv", "needs the columns 'age', 'genres'")
    write("d.csv", CLEAN.replace("phone", "Mobile").replace("desk", "PC"))
    said = cfrec("clicks predict -q --model m.cfrec --data d.csv").stderr
    assert "knows none of the values in 'device'" in said
    said = cfrec("clicks predict --model m.cfrec --data a.csv").stderr
    assert "'device' has new values, such as 'watch'." in said


def test_an_id_that_pandas_wrote_as_a_float_is_the_same_id():
    model = api.fit_clicks(
        write("log.csv", CLEAN.replace(",i", ",").replace(",tem", ",item")), "lr"
    )
    rows = [("u1", item, "desk", 20, "a", 1) for item in ("7", "7.0", "8")]
    seven, as_float, eight = model.predict(write("new.csv", as_csv(rows, HEADER[8:])))
    assert seven == as_float != eight


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (relabelled(0, 0), "one class only: no row is a click"),
        (relabelled("y", "yes"), "one class only: every row is a click"),
        (CLEAN + "2,u1,i1,desk,20,a,1\n", "line 1502, 'clicked': the label '2' is not 0/1"),
        (CLEAN + ",u1,i1,desk,20,a,1\n", "line 1502, 'clicked': the label '' is not 0/1"),
        (CLEAN + "-1,u1,i1,desk,20,a,1\n", "hold both 0 and -1"),
        (CLEAN + "1,u1\n", "line 1502: expected 7 fields but found 2"),
        (CLEAN.replace("clicked", "outcome"), "Name the column of clicks with --label-col"),
        (HEADER + "\n", "has no rows"),
        ("click,id,site\n1,a,x\n0,b,x\n", "nothing to learn from"),
        ("click,n\n" + '1,"1,234"\n0,5\n' * 3, "may mark decimals or thousands"),
        ("click,date\n" + "1,45301.5\n0,45302\n" * 3, "may be a spreadsheet's day number"),
        ("click" + ",x" * 1000 + "\n" + "1" + ",a" * 1000 + "\n", "over 1,000 columns"),
        ("click,x\n" + f"1,{'|'.join(map(str, range(2001)))}\n0,a\n" * 2, "the limit is 2,000"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_is_named(cfrec, text, message):
    cfrec.error(f"{FIT} {write('log.csv', text)}", message)
    assert not Path("m.cfrec").exists()


def test_a_first_row_is_not_taken_for_a_header(cfrec):
    cfrec.error(f"{FIT} {write('log.csv', ''.join(LINES[1:]))} --label-col 1", "needs a header")


def test_bad_lines_and_labels_can_be_passed_over():
    text = "".join([*LINES[:9], "1,u1\n", "?,u1,i1,desk,20,a,1\n", *LINES[9:]])
    assert chances(write("log.csv", text), skip_bad_lines=True) == chances(write_shown())


LEAKS = {
    "a copy": lambda label, rng: ("no", "yes")[label],
    "a time if clicked": lambda label, rng: f"2024-01-01 10:{rng.randrange(60):02}" * label,
    "an id if clicked": lambda label, rng: f"c{rng.random()}" * label,
    "seconds on the page": lambda label, rng: rng.randrange(1, 5000) * label,
    "a score": lambda label, rng: label + rng.random(),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_column_that_gives_the_label_away_is_refused(cfrec, leak):
    rng = Random(0)
    write("log.csv", as_csv([(*r, LEAKS[leak](r[0], rng)) for r in shown()], f"{HEADER},after"))
    cfrec.error(f"{FIT} log.csv", "'after' gives the label away", "--ignore-col after")
    assert chances("log.csv", ignore_col="after") == chances(write_shown())
    assert "after" in api.fit_clicks("log.csv", "lr", keep_col="after").columns


def libffm_lines(rows, sep=" "):
    for label, user, item, device, _, genres, price in rows:
        entries = [f"0:{user[1:]}:1", f"1:{100 + int(item[1:])}:1", f"2:{len(device)}:1"]
        entries += [f"4:{ord(genre)}:0.5" for genre in genres.split("|")] + [f"7:300:{price}"]
        yield sep.join([str(label), *entries]) + "\n"


def test_libffms_format(cfrec):
    write("log.ffm", "".join(libffm_lines(shown())))
    model = api.fit_clicks("log.ffm")
    kinds = {field.column: field.kind for field in model.encoder.fields}
    assert kinds == {"0": "text", "1": "text", "2": "text", "4": "list", "7": "number"}
    assert api.evaluate_clicks("log.ffm", "ffm")[1]["auc"] > 0.75
    lines = list(libffm_lines(shown(50, 1)))
    expected = model.predict(write("a.ffm", "".join(lines)))
    assert model.predict(write("b.ffm", "".join(line[2:] for line in lines))) == expected
    assert (
        model.predict(write("c.ffm", "\n" + "\n".join(libffm_lines(shown(50, 1), " \t"))))
        == expected
    )
    half, whole, none = model.predict(write("d.ffm", "1 4:97:0.5 9:9:1\n1 4:97:1\n0\n"))
    assert len({half, whole, none}) == 3
    cfrec.error(
        f"{FIT} {write('bad.ffm', lines[0] + '0 1:2:1 3:4')}", "line 2: '3:4' is not field:"
    )
    with pytest.raises(api.DataError, match="is a table with a header, but the model's log is in"):
        model.predict(write_shown())
