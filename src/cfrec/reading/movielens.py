"""The files about movies and users that come with each MovieLens edition."""

import re
from collections.abc import Collection, Iterable

from cfrec.reading import vocabulary
from cfrec.reading.attributes import Attributes, read_catalog, read_cells
from cfrec.reading.options import ReadOptions
from cfrec.reading.sample import Text
from cfrec.reading.sources import Located, Source
from cfrec.reading.table import Table

_GENRES_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_LAST_MOVIE_OF_1M = 3952


def side_files(all_located: Iterable[Located], item_heading: str) -> dict[str, list[Source]]:
    """The files about users, and about items, each once."""
    found = [_side_files(located, item_heading) for located in all_located]
    return {
        kind: list(dict.fromkeys(files[kind] for files in found if kind in files))
        for kind in ("user", "item")
    }


def _side_files(located: Located, item_heading: str) -> dict[str, Source]:
    """The MovieLens files that belong to these ratings. A shop's export beside them has none."""
    name = located.ratings.name
    if re.fullmatch(r"u\.data|u[1-5ab]\.(base|test)", name):
        edition = ("u.item", "u.user")
    elif re.fullmatch(r"ratings\.dat|r[1-5ab]\.(train|test)", name):
        edition = ("movies.dat", "users.dat")
    elif name.startswith("ratings") or vocabulary.plain(item_heading) == "movieid":
        editions = (("movies.csv", ""), ("movies.dat", "users.dat"), ("u.item", "u.user"))
        edition = next((files for files in editions if files[0] in located.beside), editions[0])
    else:
        return {}
    files = zip(("item", "user"), edition)
    return {kind: located.beside[file] for kind, file in files if file in located.beside}


def read_movies(source: Source, rated: Collection[str], options: ReadOptions) -> Attributes:
    if source.name == "movies.csv":
        return read_catalog(source, options, rated)
    if source.name == "movies.dat":
        # 1M is Latin-1 and 10M is UTF-8. Only 10M has later movies, or that folder name.
        later = any(
            len(id_) < 9 and id_.isdecimal() and int(id_) > _LAST_MOVIE_OF_1M for id_ in rated
        )
        encoding = "utf-8" if later or "ml-10m100k" in str(source).lower() else "latin-1"
        return _read(source, "::", encoding, {"title": 1, "genres": 2}, options)
    flags = {genre: 5 + at for at, genre in enumerate(_GENRES_100K.split())}
    movies = _read(source, "|", "latin-1", {"title": 1, **flags}, options)
    rows = zip(*(movies.columns.pop(genre) for genre in flags))
    movies.columns["genres"] = [
        "|".join(genre for genre, flag in zip(flags, row) if flag == "1") for row in rows
    ]
    return movies


def movie_features(movies: Attributes) -> Attributes:
    years = (re.search(r"\((\d{4})\)", title) for title in movies.columns.get("title", ()))
    columns = {
        "genres": movies.columns.get("genres", []),
        "year": [year[1] if year else "" for year in years],
    }
    return movies._replace(columns={name: cells for name, cells in columns.items() if cells})


def read_users(source: Source, options: ReadOptions) -> Attributes:
    if source.name == "u.user":
        sep, names = "|", {"gender": 2, "age": 1, "occupation": 3, "zip": 4}
    else:
        sep, names = "::", {"gender": 1, "age": 2, "occupation": 3, "zip": 4}
    users = _read(source, sep, "latin-1", names, options)
    # These codes are names, not amounts. A zip code's first digit is its region.
    users.columns["zip"] = [f"{code[:1]}xxxx" for code in users.columns["zip"]]
    users.columns["occupation"] = [
        f"#{job}" if job.isdigit() else job for job in users.columns["occupation"]
    ]
    return users


def _read(
    source: Source, sep: str, encoding: str, names: dict[str, int], options: ReadOptions
) -> Attributes:
    fixed = ReadOptions(sep=sep, has_header=False, encoding=encoding)
    table = Table(Text(source, fixed), fixed)
    table.width = max(names.values()) + 1
    return read_cells(table, 0, names, options.skip_bad_lines)
