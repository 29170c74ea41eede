"""Finding titles: those that a name stands for, and those that come close to some words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from unicodedata import category, normalize
from weakref import WeakKeyDictionary

from cfrec.data.arrays import MAX_ID_LENGTH, Texts

_ARTICLES = "the|an?|l[aeo]s?|l|il|i|gli|el|un[aeo]?|de[rnt]?|die|das|eine?|het|een|en|ett|[oa]s?"
_TRAILING_ARTICLE = re.compile(rf"(?i)(.+?), ?({_ARTICLES})['\u2019]?\s*($|[:(].*)")
_LEADING_ARTICLE = re.compile(r"(?i)(the|an?|l[ae]|les|il|el|der|das) +|l['\u2019]")
_YEAR = re.compile(r"[(\[](\d{4})(?:[-\u2013] ?\d{0,4})?[)\]]$")
_BARE_YEAR = re.compile(r"(.*\S)[\s,;|]+((?:18|19|20)\d\d)")
_BRACKETS = re.compile(r" \((a\.?k\.?a\.? )?([^()]*)\)")
_SERIES = re.compile(r" \([^()#]*#\d[^()]*\)")  # Dune (Dune, #1)
_MEANINGFUL = re.compile(r"(?<=\d)\.(?=\d)|(?<=[^\W\d])[+#]+(?!\w)")  # 1.5 is not 15, nor C++ C
_MOST_WORDS = 20  # of a search


class _Plain(dict[int, str]):
    """For `translate`: accents go, and what is no letter or digit becomes a space."""

    def __missing__(self, code: int) -> str:
        kept = chr(code) if category(chr(code))[0] in "LMN" else " "
        self[code] = "" if 0x300 <= code < 0x370 else kept
        return self[code]


_LETTERS = dict(zip("øłđðıæœþ&", ("o", "l", "d", "d", "i", "ae", "oe", "th", " and ")))
_PLAIN = _Plain(str.maketrans(_LETTERS))
_PLAIN_BYTES = re.sub(rb"[^\0&a-z0-9\x80-\xff]", b" ", bytes(range(256)).lower())


def plain(text: str) -> str:
    return normalize("NFKD", text).casefold().translate(_PLAIN)


class Title(NamedTuple):
    keys: set[str]
    short_keys: set[str]  # without the article
    year: int | None


def _key(name: str) -> str:
    return ".".join(plain(part).replace(" ", "") for part in _MEANINGFUL.split(name))


def _article_first(name: str) -> str:
    moved = _TRAILING_ARTICLE.fullmatch(name) if "," in name else None
    return f"{moved[2]} {moved[1]} {moved[3]}" if moved else name


def spellings(title: str) -> list[str]:
    """Ways to write a title: with its article first, without it, and by its other names."""
    whole, year = _name_and_year(title)
    main, *others = map(_article_first, _names(whole, year))
    names = [main, _without_article(main), *others, _article_first(whole)]
    return [f"{name} ({year})" if year else name for name in names if name]


def _without_article(name: str) -> str:
    """Empty if it has none."""
    article = _LEADING_ARTICLE.match(name)
    return name[article.end() :] if article else ""


def _names(whole: str, year: int | None) -> list[str]:
    """Only a film has other titles in brackets. A product has its colour or size there."""
    others = [other for aka, other in _BRACKETS.findall(whole) if aka or year]
    return [_BRACKETS.sub("", whole), *others]


def _name_and_year(title: str) -> tuple[str, int | None]:
    name = _SERIES.sub("", title[:MAX_ID_LENGTH].strip())
    year = _YEAR.search(name)
    return (name[: year.start()].rstrip(), int(year[1])) if year else (name, None)


def _parsed(title: str) -> Title:
    whole, year = _name_and_year(title)
    names = {whole, *_names(whole, year)} if "(" in whole else {whole}
    names |= set(map(_article_first, names))
    short = filter(None, map(_without_article, names))
    return Title(set(map(_key, names)), set(map(_key, short)), year)


def _is_article(word: str) -> bool:
    return bool(re.fullmatch(_ARTICLES, word))


class Titles:
    """Each title is known by its index. Nothing is worked out before it is needed."""

    def __init__(self, texts: Texts) -> None:
        content, offsets = bytes(texts.encoded.values[:]), texts.encoded.offsets[:]
        self._encoded = [content[start:end] for start, end in pairwise(offsets)]
        self._parsed: dict[int, Title] = {}
        self._scanned = 0

    def matches(self, name: str, year: int | None = None, slack: int = 0) -> list[int]:
        """The titles that `name` stands for. Failing its year, those `slack` years off serve."""
        bare, own_year = _name_and_year(name)
        found = self._named(bare, own_year or year, slack)
        if not found and not own_year and (dated := _BARE_YEAR.fullmatch(bare)):
            named = self._named(dated[1], int(dated[2]), slack)
            found = [at for at in named if self._title(at).year]
        return [at for at in found if self._encoded[at].decode() == name] or found

    def search(self, text: str) -> list[Sequence[int]]:
        """Groups of equally good matches, the best first. A title may be in several."""
        words = plain(text[:MAX_ID_LENGTH]).split()[:_MOST_WORDS]
        if not words:
            return [] if text.strip() else [range(len(self._encoded))]
        inside: Sequence[int] = range(len(self._encoded))
        for word in sorted(words, key=len, reverse=True):
            inside = _holding(word, self._squashed, inside)
        starting = whole = inside
        for word in words:
            starting = _holding(f" {word}", self._spaced, starting)
            whole = _holding(f" {word} ", self._spaced, whole)
        # Parsing is slow, so it is kept for titles with few other words or with brackets.
        room = len("".join(words)) + len("the1999")
        likely = [at for at in whole or inside if self._could_be_whole(at, room)]
        bare, _ = _name_and_year(text)
        key = _key(_article_first(bare))
        exact = [at for at in likely if key in (title := self._title(at)).keys | title.short_keys]
        if inside:
            return [exact, whole, starting, inside]
        bare = dated[1] if (dated := _BARE_YEAR.fullmatch(bare)) else bare
        telling = [word for word in plain(bare).split()[:_MOST_WORDS] if not _is_article(word)]
        if telling and telling != words:
            return self.search(" ".join(telling))
        return self._misspelled(words)

    def _could_be_whole(self, at: int, room: int) -> bool:
        return len(self._squashed[at]) <= room or self._encoded[at].count(b"(") > 1

    def _misspelled(self, words: list[str]) -> list[Sequence[int]]:
        from difflib import get_close_matches

        vocabulary, lines = set("".join(self._spaced).split()), self._spaced
        slips = dict.fromkeys(range(len(lines)), 0)
        for word in sorted(words, key=len, reverse=True):
            letters, size = set(word), len(word)
            sized = (each for each in vocabulary if -2 <= len(each) - size <= 2)
            alike = [each for each in sized if len(letters.symmetric_difference(each)) <= 3]
            close = get_close_matches(word, alike, 8, 0.75) if size > 3 and word.isalpha() else []
            cost: dict[int, int] = {}
            for rank, form in enumerate([f" {word}", *(f" {each} " for each in close)]):
                cost = dict.fromkeys(_holding(form, lines, slips), rank) | cost
            slips = {at: slips[at] + rank for at, rank in cost.items()}
        groups = defaultdict(list)
        for at, total in slips.items():
            groups[total].append(at)
        return [groups[total] for total in sorted(groups)]

    def _named(self, name: str, year: int | None, slack: int) -> list[int]:
        if not (key := _key(_article_first(name))):
            return []
        titles = {at: self._title(at) for at in self._candidates(name, key)}
        full = [at for at, title in titles.items() if key in title.keys]
        short = [at for at, title in titles.items() if key in title.short_keys]
        if year is None:
            return full or short
        for years in ({year}, {year - slack, year + slack}, {None}):
            for group in (full, short):
                if found := [at for at in group if titles[at].year in years]:
                    return found
        return []

    def _candidates(self, name: str, key: str) -> Sequence[int]:
        """By a scan for the longest word, until scans have cost as much as an index does."""
        if self._scanned > 200:
            return self._index.get(key, ())
        self._scanned += 1
        words = (word for word in plain(name).split() if not _is_article(word))
        return _holding(max(words, key=len, default=""), self._squashed, range(len(self._encoded)))

    def _title(self, at: int) -> Title:
        if at not in self._parsed:
            self._parsed[at] = _parsed(self._encoded[at].decode())
        return self._parsed[at]

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for at, title in enumerate(map(self._title, range(len(self._encoded)))):
            for key in title.keys | title.short_keys:
                index[key].append(at)
        return index

    @cached_property
    def _text(self) -> str:
        """All titles as `plain` gives them, between spaces and NULs. ASCII is done in bulk."""
        titles = [
            title if title.isascii() and 0 not in title else plain(title.decode()).encode()
            for title in self._encoded
        ]
        joined = b" \0 ".join(titles).translate(_PLAIN_BYTES).replace(b"&", b" and ")
        return f" {joined.decode()} "

    @cached_property
    def _spaced(self) -> list[str]:
        return self._text.split("\0")

    @cached_property
    def _squashed(self) -> list[str]:
        return self._text.encode().translate(None, b" ").decode().split("\0")


_KNOWN: WeakKeyDictionary[Texts, Titles] = WeakKeyDictionary()


def titles_of(texts: Texts) -> Titles:
    """One for each catalog, so that what was worked out serves every later query."""
    if texts not in _KNOWN:
        _KNOWN[texts] = Titles(texts)
    return _KNOWN[texts]


def _holding(part: str, lines: list[str], among: Iterable[int]) -> list[int]:
    return [at for at in among if part in lines[at]]
