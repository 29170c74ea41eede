"""What people call their columns."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cfrec.reading.numbers import is_number

_USER = (
    "user|customer|cust|client|member|reviewer|visitor|buyer|shopper|listener|viewer|reader|player"
    "|person|account|profile|subscriber|student|rater|kunde|kunden|nutzer|benutzer|usuario|cliente"
    "|leser|utilisateur|utente|gebruiker|klant|用户|用戶|会员|客户|顾客|ユーザー|ユーザ|顧客|사용자|고객"
    "|пользователь|клиент"
)
_ITEM = (
    "item|movie|product|prod|book|artist|song|track|album|film|game|article|video|anime|business"
    "|recipe|course|content|listing|show|joke|app|interest|stock|artikel|produkt|producto|produit"
    "|produto|prodotto|articolo|pelicula|película|商品|物品|产品|电影|图书|歌曲|アイテム|상품|товар"
)
_ID = "id|ids|no|nr|num|number|code|key|idx|uuid|nummer|编号|编码|番号|コード|번호"
_GROUP = "order|session|basket|cart|invoice|transaction|receipt|playlist"
_TITLES = (
    "(I|lineitem)(name|title|bezeichnung)",
    "title|titel|bezeichnung",
    "I?(desc|description|descripci[oó]n)",
)
_AMOUNTS = (
    r"\w*(quantity|quantities|qty|plays|playtime|hours|minutes|seconds|duration|amount)\w*"
    "|(play|listen|view|click|visit|purchase|order|item|event|watch|scrobble)?(counts?|cnt)"
    "|(n|num|total)?(listens|scrobbles|streams|views|clicks|visits|purchases|orders|units)"
    "|played|mins|secs|hrs|freq|frequency|menge|anzahl|cantidad|quantité|quantidade|quantità"
    "|aantal|количество|.*(数量|數量|次数|回数|수량)"
)
_ENDS_OF_A_LINK = ("source-target", "src-dst", "src-dest", "from-to", "u-i", "u-v")
# Patterns that list these words are slow to compile, so a capital letter stands for each list.
_LETTERS = dict.fromkeys(_USER.split("|"), "U") | dict.fromkeys(_ITEM.split("|"), "I")

# For each role, patterns from the surest down. The first that matches any column decides.
_PATTERNS = {
    "user": (
        f"Us?({_ID})?|idU|uid",
        "U?(name|email|login)(?<!^name)",
        f"({_GROUP})({_ID})?",
    ),
    "item": (
        f"Is?({_ID})?|idI|iid|(I|variant|lineitem)?(sku|isbn|isbn1[03]|asin|ean|upc|gtin)",
        "(I|lineitem)(name|title)|title|titel",
    ),
    "rating": (
        "(U|I|star|review|my|your)?ratings?(value)?|bewertung|评分|評分|打分|評価|평점"
        "|оценка|(califica|puntua)ci[oó]n|valoraci[oó]n|avalia[cç][aã]o",
        "weight|(review)?score|stars|overall|plays|playcount|listens|listencount|preference",
    ),
    "time": (
        "(unix|event)?timestamp(ms|utc)?|unix(review)?time|时间戳|時間戳|タイムスタンプ|zeitstempel"
        "|horodatage",
        "(event|order|purchase|invoice|review|rating|transaction)?(date|time|datetime)|ts|epoch"
        "|(created|rated|played|purchased|ordered|watched|viewed)(at|on|date)?|date(rated|added)|datum"
        "|fecha|(购买|下单|评分|评论|行为)?(时间|日期)|時間|日時|日付|날짜|시간|дата|время",
    ),
    "id": (_ID,),
    "title": ("I?(title|name)|titel", "description|label"),
    "genres": ("I?(genres?|category|categories)", "I?(tags?|type)"),
}
ROLES = ("user", "item", "rating", "time")


@lru_cache(maxsize=1 << 10)
def plain(name: str) -> str:
    """`User-ID`, `user_id:token` and `userId` all become `userid`."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name[:500].strip().casefold())


@lru_cache(maxsize=1 << 14)
def _forms(name: str) -> list[str]:
    """`userid` is also `Uid`."""
    words = filter(name.__contains__, _LETTERS)
    return [name, *(name.replace(word, _LETTERS[word], 1) for word in words)]


@lru_cache(maxsize=1 << 10)  # the files of a folder repeat their header
def _fits(pattern: str, name: str) -> bool:
    return any(re.fullmatch(pattern, form) for form in _forms(name))


def _may_be_a_name(name: str, role: str) -> bool:
    """None starts or ends with a digit but isbn10 and isbn13, so most data meets no pattern. Nor
    do `user` and `movieid` meet those of other roles, which are slow to compile.
    """
    if letter := _LETTERS.get(name.removesuffix("id")):
        return role == ("user" if letter == "U" else "item")
    return not (name[:1].isdecimal() or name[-1:].isdecimal()) or "isbn" in name


def candidates(role: str, header: Sequence[str]) -> list[int]:
    """The columns that could equally well have this role."""
    names = [plain(name) for name in header]
    worded = [at for at, name in enumerate(names) if _may_be_a_name(name, role)]
    for pattern in _PATTERNS[role]:
        found = [at for at in worded if _fits(pattern, names[at])]
        if found:
            # Beside `product_id`, a column `product` is its name.
            return [at for at in found if names[at] + "id" not in names]
    if role == "rating":  # Place_Ratings, beside Place_Id
        stems = (re.fullmatch("(.+?)ratings?", name) for name in names)
        return [at for at, stem in enumerate(stems) if stem and stem[1] + "id" in names]
    return []


def columns_called(name: str, header: Sequence[str]) -> list[int]:
    """Those spelled exactly so, or else nearly."""
    exact = [at for at, cell in enumerate(header) if cell == name]
    return exact or [at for at, cell in enumerate(header) if plain(cell) == plain(name)]


def column_like(heading: str | None, header: Sequence[str]) -> int | None:
    """A side file's one column with a heading of the data. A number means nothing there."""
    matches = columns_called(heading, header) if heading and not heading.isdecimal() else []
    return matches[0] if len(matches) == 1 else None


def is_plain_name(cell: str) -> bool:
    """Unlike `book` or `student`, which may be ids."""
    name = r"(?i)[\W_]id$|[a-z](?-i:I)d$|^(user|item|id|title|sku|rating|timestamp)$"
    return bool(re.search(name, cell[-500:]))


def is_header(cells: Sequence[str]) -> bool:
    return roles_named(cells, ("user", "item")) == 2 and any(map(is_plain_name, cells))


def names_owner(cell: str) -> bool:
    """Whether a heading says whose items stand beside it."""
    return bool(candidates("user", [cell])) or plain(cell) in ("id", "tid", "name", "respondent")


def title_column(header: Sequence[str]) -> int | None:
    """The column of a log that plainly describes its item. A review has a title of its own."""
    names = list(map(plain, header))
    of_reviews = any(re.search("review|text|comment|body|summary|helpful", name) for name in names)
    for pattern in _TITLES[: 1 if of_reviews else None]:
        for at, name in enumerate(names):
            if re.search("name|tit|desc|bez", name) and _fits(pattern, name):
                return at
    return None


def names_amounts(heading: str) -> bool:
    """Whether a column's values add up, as plays do and stars do not."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]", " ", heading[:500]).casefold().split()
    if {"rating", "score", "rate", "avg", "average", "mean", "per", "price"}.intersection(words):
        return False
    return any(re.fullmatch(_AMOUNTS, word) for word in words)


def is_key(name: str) -> bool:
    """A name such as `place_id`, unless it is of something that is not recommended."""
    other = (
        "(sub|parent)?(cat|cate|category|genre|type|class|group|department|brand|row|line|record"
        "|log|event|action|rating|review|comment|payment|device|country|region|status|request|sale"
        "|purchase|txn|trans|entry|interaction|view|click|play|impression|booking|shipment)id"
        "|.*(paid|valid|void)"
    )
    return bool(re.fullmatch(".{2,}id", plain(name))) and not re.fullmatch(other, plain(name))


def are_placeholders(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a first row only gives the columns' order: V1,V2 or ,0,1 or source,target."""
    indexed = not cells[0]
    names = list(map(plain, cells[indexed:]))
    if not indexed and "-".join(names) in _ENDS_OF_A_LINK:
        return not any(cell in row for row in below for cell in cells)
    prefix = names[0].rstrip("0123456789")
    if not any(names == [f"{prefix}{first + at}" for at in range(len(names))] for first in (0, 1)):
        return False
    if not prefix and indexed:
        return any(row[0] for row in below)
    if not prefix:
        return len(names) > 1 and len(below) > 2 and not any(is_number(row[0]) for row in below)
    recurs = any(cell in row for row in below for cell in cells[indexed:])
    known = prefix in ("v", "c", "col", "column", "field", "var", "item", "product")
    return known and len(names) > 1 and bool(below) and not recurs


def could_be_ids(name: str) -> bool:
    """For a column whose name gives no role."""
    not_ids = (
        r"|index|unnamed0|id|row.*|.*(quantity|qty|amount|price|cost|total|count|value|revenue"
        r"|review|text|comment|country|gender|status|duration|hours|rating|score|stars|event|action"
        r"|type|date|time|year)s?|age|city|(event|log|record|rating|review)id"
    )
    return not re.fullmatch(not_ids, plain(name))


def roles_named(cells: Sequence[str], roles: Sequence[str] = ROLES) -> int:
    return sum(bool(candidates(role, cells)) for role in roles)
