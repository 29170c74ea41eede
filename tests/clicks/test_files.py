"""A click model's file."""

import os
from array import array
from math import nan
from pathlib import Path

import pytest

import cfrec as api
from cfrec.clicks.options import ALGOS
from cfrec.store import archive
from click_helpers import needs_clicks, write_shown
from helpers import needs_linux, run, write

pytestmark = needs_clicks

PREDICT = "clicks predict --data shown.csv --model m.cfrec"


@pytest.mark.parametrize("algo", ALGOS)
def test_a_saved_model_predicts_the_same(algo):
    model = api.fit_clicks(write_shown(), algo)
    model.save("m.cfrec")
    assert api.open_clicks("m.cfrec").predict("shown.csv") == model.predict("shown.csv")


def test_predicting_imports_neither_numba_nor_lightgbm():
    api.fit_clicks(write_shown(), "gbdt-lr").save("m.cfrec")
    said = run(*PREDICT.split(), env={"PYTHONPROFILEIMPORTTIME": "1"}, check=True).stderr.split()
    assert {b"llvmlite", b"numba", b"numpy", b"lightgbm"}.intersection(said) == {b"llvmlite"}


def test_a_damaged_file_is_refused(cfrec):
    api.fit_clicks(write_shown()).save("m.cfrec")
    content = Path("m.cfrec").read_bytes()
    write("m.cfrec", content[:-900] + bytes([content[-900] ^ 1]) + content[-899:])
    cfrec.error(PREDICT, "is damaged", "cfrec clicks fit")
    write("m.cfrec", content[:-8])
    cfrec.error(PREDICT, "is truncated")


def changed(name, at, value):
    def change(facts, arrays):
        arrays[name] = array(arrays[name].format, arrays[name])
        arrays[name][at] = value

    return change


FAULTS = {
    "rank": ("ffm", lambda facts, arrays: facts.update(rank=16)),
    "odd rank": ("fm", lambda facts, arrays: facts.update(rank=8.0)),
    "algo": ("fm", lambda facts, arrays: facts.update(algo="ffm")),
    "fields": ("ffm", lambda facts, arrays: facts["fields"].pop()),
    "bands": ("lr", lambda facts, arrays: facts["fields"][-1]["starts"].append(1e9)),
    "words": ("lr", lambda facts, arrays: arrays.update({"words.0": b"a\0" * 999})),
    "no vectors": ("lsplm", lambda facts, arrays: arrays.pop("vectors")),
    "type": ("lr", lambda facts, arrays: arrays.update(linear=array("d", arrays["linear"]))),
    "nan": ("ffm", changed("vectors", 5, nan)),
    "root": ("gbdt-lr", changed("forest.roots", 0, 10**6)),
    "slot": ("gbdt-lr", changed("forest.nodes", 0, 99)),
    "set": ("gbdt-lr", changed("forest.nodes", 2, 10**6)),
    "circle": ("gbdt-lr", changed("forest.nodes", 3, 0)),
    "leaf": ("gbdt-lr", changed("forest.nodes", 4, 2**31 + 10**6)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_model_whose_parts_do_not_fit_is_refused_when_opened(fault):
    algo, change = FAULTS[fault]
    api.fit_clicks(write_shown(), algo, epochs=1).save("m.cfrec")
    change(*(saved := archive.read("m.cfrec")))
    write("m.cfrec", archive.as_bytes(saved))
    with pytest.raises(api.DataError, match="its parts do not fit together"):
        api.open_clicks("m.cfrec")


def test_each_kind_of_model_is_refused_in_the_others_place(cfrec):
    cfrec(f"clicks fit --data {write_shown()} -o clicks.cfrec")
    cfrec("fit --demo -o m.cfrec")
    cfrec.error("recommend --model clicks.cfrec --user 0", "is a click model", "as --rerank.")
    cfrec.error("recommend --demo --user 0 --rerank m.cfrec", "is a recommender, not a click")
    cfrec.error(PREDICT, "is a recommender, not a click model")


@needs_linux
def test_a_model_is_no_more_open_than_its_inputs_and_replaces_none(cfrec):
    os.chmod(write_shown(), 0o644)
    os.chmod(write_shown("valid.csv"), 0o600)
    cfrec("clicks fit --data shown.csv --valid valid.csv -o m.cfrec")
    assert os.stat("m.cfrec").st_mode & 0o777 == 0o600
    cfrec.error("clicks fit --data shown.csv -o shown.csv", "is an input", status=2)
    os.mkdir("days")
    day = write_shown("days/1.csv")
    for line in ("evaluate", "predict --model m.cfrec"):
        cfrec.error(f"clicks {line} --data days -o {day}", "is an input", status=2)
