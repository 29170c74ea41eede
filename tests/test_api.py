import re
from collections import namedtuple
from pathlib import Path

import pytest

import cfrec
from helpers import contents, random_rows, write

EXPECTED = {("1", "a"): 4, ("2", "b"): 2.5}


def test_new_titles_outlive_a_save_and_an_update():
    write("old.csv", "item,title\na,Ale\nb,Bun\n")
    data = cfrec.load(write("r.csv", "user,item\nA,a\nB,a\nB,b\n"), catalog="old.csv")
    model = cfrec.Recommender(data, "popular")
    cfrec.save(model.with_catalog(write("new.csv", "item,title\nb,Bap\nc,Cod\n")), "m.cfrec")
    updated = cfrec.update("m.cfrec", write("more.csv", "user,item\nC,c\n"))
    assert [row.title for row in updated.recommend()] == ["Ale", "Bap", "Cod"]
    cfrec.save(cfrec.update("m.cfrec", forget_items=["b"]), "m.cfrec")
    assert not re.search(b"Bun|Bap", Path("m.cfrec").read_bytes())


def test_rows_by_position_by_name_and_as_a_dataframe_gives_them():
    Named = namedtuple("Pandas", "Index rating movieId userId")
    Unnamed = namedtuple("Pandas", ["Index", "0", "1", "2"], rename=True)
    for rows in (
        [(1, "a", 4), (2, " b", "2.5")],
        iter([{"sku": "a", "user": 1, "rating": 4}, {"user": 2, "sku": "b", "rating": 2.5}]),
        [Named(0, 4.0, "a", 1), Named(1, 2.5, "b", 2)],
        [Unnamed(0, 1, "a", 4.0), Unnamed(1, 2, "b", 2.5)],
    ):
        assert contents(cfrec.from_rows(rows)) == EXPECTED


@pytest.mark.parametrize(
    "row", [(None, "a", 1), (1, float("nan"), 1), (1, "a", float("nan")), (1, "a")]
)
def test_a_bad_row_is_an_error_with_its_number(row):
    with pytest.raises(cfrec.DataError, match="row 3"):
        cfrec.from_rows([(1, "a", 4), (2, "b", 2), row])


def test_neighbours_are_a_plain_dict_and_ids_may_be_numbers():
    model = cfrec.Recommender(cfrec.from_rows([(0, 10), (1, 10), (1, 11)]))
    assert model.similar_users(0) == {"1": pytest.approx(0.5**0.5)}
    assert [row.item for row in model.recommend(0)] == ["11"]
    assert model.recommend(0, filters=cfrec.Filters(exclude="11")) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"k": 0}, "k must be a whole number, at least 1, not 0"),
        ({"k": 1.5}, "k must be a whole number, at least 1, not 1.5"),
        ({"kk": 3}, "No option is called 'kk'"),
        ({"algo": "best"}, "algo must be one of usercf, .*, not 'best'"),
        ({"alpha": "1"}, "alpha must be a finite number from 0 to 1, not '1'"),
        ({"max_items": 3}, "max_items has no meaning for usercf. .* use algo='ease'"),
    ],
)
def test_bad_settings_are_value_errors_that_name_the_keyword(settings, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        cfrec.Recommender(cfrec.from_rows([(0, 10)]), **settings)


def test_likely_slips_are_errors_and_not_nonsense():
    for rows in ([(1, None, 3)], [(0, {"user": 1, "item": 2})]):
        with pytest.raises(cfrec.CfrecError):
            cfrec.from_rows(rows)
    with pytest.raises(cfrec.UsageError, match="Dataset"):
        cfrec.Recommender("ratings.csv")


def test_numpy_values_count_as_pythons_own():
    np = pytest.importorskip("numpy")
    data = cfrec.from_rows(random_rows(1))
    expected = cfrec.evaluate(data, k=[2, 3], seed=2)
    assert cfrec.evaluate(data, k=np.array([2, 3]), seed=np.int64(2)) == expected
    model = cfrec.Recommender(cfrec.from_rows([(0, 10), (1, 10), (1, 11), (1, 12)]))
    filters = cfrec.Filters(exclude_pairs=np.array([(0, 11)]))
    assert [row.item for row in model.recommend(0, filters=filters)] == ["12"]


def test_the_public_names_are_those_that_type_checkers_see():
    typed = re.findall(r"    from (\S+) import (\w+) as", Path(cfrec.__file__).read_text())
    assert {(getattr(cfrec, name).__module__, name) for name in cfrec.__all__} == set(typed)
