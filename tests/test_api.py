from collections import namedtuple

import pytest

import cfrec
from helpers import contents

EXPECTED = {("1", "a"): 4, ("2", "b"): 2.5}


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
    "settings", [{"k": 0}, {"k": 1.5}, {"kk": 3}, {"algo": "best"}, {"alpha": "1"}]
)
def test_bad_settings_are_value_errors(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        cfrec.Recommender(cfrec.from_rows([(0, 10)]), **settings)


def test_likely_slips_are_errors_and_not_nonsense():
    for rows in ([(1, None, 3)], [(0, {"user": 1, "item": 2})]):
        with pytest.raises(cfrec.CfrecError):
            cfrec.from_rows(rows)
    with pytest.raises(cfrec.UsageError, match="Dataset"):
        cfrec.Recommender("ratings.csv")


def test_every_public_name_exists():
    assert all(callable(getattr(cfrec, name)) for name in cfrec.__all__)
