"""Values that others have published, through the command line."""

import pytest

from helpers import needs_numpy, real

pytestmark = pytest.mark.usefixtures("engine")

USERCF_491 = [
    ("8368", 18.62732007530837),
    ("68954", 18.56220733375745),
    ("6377", 17.15104837332028),
    ("58559", 15.323360864347197),
    ("8961", 14.729418859494816),
    ("56367", 14.609493525827729),
    ("5989", 14.579143788113251),
    ("2959", 14.574110342046716),
    ("318", 14.450046074595624),
    ("4963", 13.78373564820972),
]
ITEMCF_360 = [
    ("2115", 12.599387984936264),
    ("2762", 12.390314342878924),
    ("1580", 10.178598234142198),
    ("2628", 8.72413463199201),
    ("1240", 8.69518606413058),
    ("2126", 8.503179297247316),
    ("1100", 7.644982642223123),
    ("1610", 7.503336083694675),
    ("1573", 7.458142040761965),
    ("2110", 6.956617382760688),
]


def close_to(pairs):
    return [(name, pytest.approx(value, abs=1e-9)) for name, value in pairs]


@pytest.mark.parametrize(
    ("options", "expected"), [("--user 491", USERCF_491), ("--user 360 --algo itemcf", ITEMCF_360)]
)
def test_movielens_small(cfrec, options, expected):
    line = f"recommend --data {real('ml-latest-small')} --k 30 --n 10 {options}"
    assert cfrec.pairs(line) == close_to(expected)


def test_users_like_toy_user_0(cfrec):
    assert cfrec.pairs("similar --demo --user 0", "neighbour", "similarity") == close_to(
        [
            ("9", 0.5669467095138409),
            ("1", 0.3380617018914066),
            ("8", 0.1889822365046136),
            ("13", 0.1690308509457033),
            ("5", 0.1543033499620919),
        ]
    )


@pytest.mark.parametrize(
    ("algo", "scores"),
    [
        ("usercf", [0.5669467095138409, 0.50709255283711, 0.50709255283711, 0.3380617018914066]),
        (
            "itemcf",
            [1.8618073195657991, 1.3164965809277263, 1.3164965809277263, 1.2844570503761732],
        ),
    ],
)
def test_toy_user_0(cfrec, algo, scores):
    expected = zip(["MapReduce", "MongoDB", "Postgres", "NoSQL"], scores)
    assert cfrec.pairs(f"recommend --demo --user 0 --n 4 --algo {algo}") == close_to(expected)


def test_toy_popularity(cfrec):
    threes = [(item, 3) for item in ("Big Data", "Java", "probability", "regression", "statistics")]
    found = cfrec.pairs("recommend --demo --user 1 --algo popular --n 7")
    assert found == [("Python", 4), ("R", 4), *threes]


@pytest.mark.parametrize(
    ("name", "layout", "counts"),
    [
        ("interests.csv", "rows", (67, 15, 36)),
        ("ml-latest-small", "rows", (100_836, 610, 9_724)),
        ("ml-100k", "rows", (100_000, 943, 1_682)),
        ("ml-1m", "rows", (1_000_209, 6_040, 3_706)),
        ("lastfm/user_artists.dat", "rows", (92_834, 1_892, 17_632)),
        ("filmtrust/ratings.txt", "rows", (35_494, 1_508, 2_071)),
        ("groceries/groceries.csv", "baskets", (43_367, 9_835, 169)),
        ("amazon-book/adjacency.txt.gz", "adjacency", (603_378, 52_639, 82_629)),
    ],
)
def test_public_sets_load_with_their_published_counts(cfrec, name, layout, counts):
    (row,) = cfrec.rows(f"stats --data {real(name)} --layout {layout}")
    assert (row["interactions"], row["users"], row["items"]) == counts


@pytest.mark.parametrize("name", ["groceries/groceries.csv", "amazon-book/adjacency.txt.gz"])
def test_public_lists_read_as_rows_suggest_a_layout(cfrec, name):
    cfrec.error(f"stats --data {real(name)} --skip-bad-lines", "--layout")


def test_the_textbook_table_for_itemcf(cfrec):
    """Xiang Liang's protocol, as reproduced by Magic-Bubble/RecommendSystemPractice."""
    line = f"evaluate --data {real('ml-1m')} --binary --test-fraction 0.125 --algo itemcf --k 10"
    found = [(100 * row["precision"], 100 * row["pooled_recall"]) for row in cfrec.rows(line)]
    assert found == [pytest.approx(row, abs=0.5) for row in [(12.83, 6.16), (22.17, 10.65)]]


@needs_numpy
def test_fm_reaches_the_rmse_of_its_peers_on_fold_u3(cfrec):
    files = f"--data {real('ml-100k/u3.base')} --test {real('ml-100k/u3.test')}"
    rmse = {row["algo"]: row["rmse"] for row in cfrec.rows(f"evaluate {files} --objective rating")}
    assert rmse["fm"] < 0.8855 < rmse["bias"]
