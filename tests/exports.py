"""Made-up files as shops, tills, play logs, surveys and data tools write them."""

from random import Random
from typing import NamedTuple

from helpers import CASES


class Export(NamedTuple):
    text: str
    counts: tuple[int, int, int] | None  # users, items, pairs; None if no option can read it
    # What its owner would answer if asked for a column: user, item and rating.
    columns: tuple[object, object, object] | None = None
    rated: bool = False
    unasked: bool = False  # it must be read without any option


def case(name, *facts, **more):
    return Export((CASES / name).read_text("utf-8"), *facts, **more)


def honest(text, counts, rated=False):
    return Export(text, counts, rated=rated, unasked=True)


PAIRS = [(0, 0), (0, 1), (1, 0), (1, 2), (1, 3), (2, 1), (2, 0), (3, 3), (3, 2)]
SMALL = (4, 4, 9)


def log(template, header=None, pairs=PAIRS):
    """A row for each pair, from fields such as {user} and {price}."""
    rng, lines = Random(1), [header] * bool(header)
    for n, (u, i) in enumerate(pairs):
        word = ("tea", "jam", "bun", "egg")[i % 4] + "s" * (i // 4)
        fields = {
            "n": n,
            "n1": n + 1,
            "user": 11 + u,
            "name": ("ann", "bob", "cy", "di")[u % 4] + "a" * (u // 4),
            "item": 501 + i,
            "small": 1 + i,
            "word": word,
            "stars": rng.randint(1, 5),
            "halves": (4.5, 3.0, 2.5)[n % 3],
            "plays": int(rng.paretovariate(0.4)) + n,
            "price": ("2.50", "3.20", "12.00", "0.80")[i % 4],
            "category": (700, 3, 900000, 41)[i % 4],
            "age": (34, 51, 19, 27)[u % 4],
            "event": ("view", "addtocart", "view", "purchase")[n % 4],
            "date": f"2024-03-{1 + n % 28:02}",
            "us": f"3/{13 + n % 15}/24",
            "clock": f"{9 + n % 12}:{n * 7 % 60:02}",
            "epoch": 1700000000 + 977 * n,
            "day": ("Mon", "Tue", "Sat")[n % 3],
        }
        lines.append(template.format(**fields))
    return "\n".join(lines) + "\n"


MANY = sorted({(Random(n).randrange(40), Random(-n - 999).randrange(30)) for n in range(400)})
LARGE = (40, 30, len(MANY))


def logs(name, template, columns=None, header=None, **more):
    """A short file and one that is longer than the sample by which files are judged."""
    return {
        name: Export(log(template, header), SMALL, columns, **more),
        f"{name}, long": Export(log(template, header, MANY), LARGE, columns, **more),
    }


def _read(name, template, header=None, rated=False):
    return logs(name, template, None, header, rated=rated, unasked=True)


EXPORTS = {
    "01": case("01-five-columns.csv", (3, 3, 6), (1, 2, "none")),
    "02 till": case("02-till.csv", (3, 3, 5), (3, 4, "none")),
    "02 event": case("02-event-first.csv", (2, 2, 3), (2, 3, "none")),
    "02 date": case("02-date-second.csv", (2, 3, 4), (1, 3, "none")),
    "06 ones": case("06-matrix-01.csv", (3, 5, 7), rated=True),
    "06 blank": case("06-matrix-blank.csv", (3, 5, 10), rated=True),
    "07 lists": case("07-lists.csv", None),
    "07 nan": case("07-nan-padded.csv", (4, 4, 7)),
    "07 numbered": case("07-numbered-baskets.csv", (3, 3, 6)),
    "09": case("09-unnamed.csv", (2, 2, 3), rated=True, unasked=True),
    "10": case("10-shop.csv", (2, 2, 3), (1, 5, "none")),
    "11 go": case("11-go-times.csv", (2, 2, 3), unasked=True),
    "11 places": case("11-places.csv", (2, 2, 3), rated=True, unasked=True),
    "11 zh": case("11-zh.csv", (2, 2, 3), rated=True, unasked=True),
    "13 blocks": case("13-blocks.txt", None),
    "13 comment": case("13-comment.csv", (2, 2, 3), rated=True, unasked=True),
    "13 empty": case("13-empty-rating.csv", (2, 2, 3), unasked=True),
    "14": case("14-spaces.csv", (6, 8, 13)),
    # Logs without a header.
    **logs("date first", "{date},{user},{item}", (2, 3, "none")),
    **logs("US date first", "{us} {clock},{name},{word},{stars}", (2, 3, 4), rated=True),
    **logs("epoch first", "{epoch},{user},{item}", (2, 3, "none")),
    **logs("milliseconds second", "{user}\t{epoch}000\t{item}", (1, 3, "none")),
    **logs("clock first", "{clock};{user};{item}", (2, 3, "none")),
    **logs("weekday first", "{day},{user},{item}", (2, 3, "none")),
    **logs("event second", "{user},{event},{item},{epoch}", (1, 3, "none")),
    **logs("event third", "{user},{item},{event},{date}", (1, 2, "none")),
    **logs("unknown event first", "gefällt,{user},{item},{date}", (2, 3, "none")),
    **logs("click log", "{epoch}123,{user},{event},{item},", (2, 4, "none")),
    **logs("category", "{user},{item},{category}", (1, 2, "none")),
    **logs("category and event", "{user},{item},{small},{event},{epoch}", (1, 2, "none")),
    **logs("category, then rating", "{user},{item},{category},{stars}", (1, 2, 4), rated=True),
    **logs("price", "{name},{word},{price}", (1, 2, "none")),
    **logs("price in euros", "{name};{word};€{price}", (1, 2, "none")),
    **logs("price second", "{user},{price},{item}", (1, 3, "none")),
    **logs("quantity and price", "{user},{word},{stars},{price}", (1, 2, "none")),
    **logs("age", "{name},{word},{age}", (1, 2, "none")),
    **logs("rating second", "{user},{halves},{item}", (1, 3, 2), rated=True),
    **logs("stars second", "{name},{stars},{word}", (1, 3, 2), rated=True),
    **logs("rating first", "{halves},{user},{small}", (2, 3, 1), rated=True),
    **logs("index", "{n},{user},{item}", (2, 3, "none")),
    **logs("line numbers", "{n1},{name},{word}", (2, 3, "none")),
    **logs("line numbers and stars", "{n1},{user},{item},{stars}", (2, 3, 4), rated=True),
    **logs("times for ratings", "{user},{item},{epoch}", (1, 2, "none")),
    **logs("tilde", "{name}~{word}~{stars}", rated=True),
    **logs("till", "{date},{user},{word},{stars}", (2, 3, "none")),
    **logs("compact dates", "2024030{small},{user},{item}", (2, 3, "none")),
    **logs("flags first", "true,{user},{item}", (2, 3, "none")),
    **logs("Spark", "{date},{user},{item}", (2, 3, "none"), "_c0,_c1,_c2"),
    **logs("pandas numbers", "{n},{event},{user},{item}", (3, 4, "none"), ",0,1,2"),
    **logs("plays after a title", "{name}\t{item}\t{word}\t{plays}", (1, 2, 4), rated=True),
    "gender second": Export(
        "".join(f"{u},{'MF'[u % 2]},{i}\n" for u, i in MANY), LARGE, (1, 3, "none")
    ),
    "invoice first": Export(
        "".join(f"{9000 + 2 * u + i % 2},{u},{i}\n" for u, i in MANY), LARGE, (2, 3, "none")
    ),
    "branch first": Export(
        "".join(f"{('Oslo', 'Bern')[i % 2]},{u},{i}\n" for u, i in MANY), LARGE, (2, 3, "none")
    ),
    "scores like ids": Export(
        "".join(f"{u},g{i},{1400 + (u * i + u) % 90 * 7}\n" for u, i in MANY), LARGE, rated=True
    ),
    "sums like prices": Export(
        "".join(f"{u},g{i},{(u * i + u) % 70}.99\n" for u, i in MANY), LARGE, rated=True
    ),
    # Headers that mislead or say little.
    **logs("a day is no item", "{user},{date},{word}", (1, 3, "none"), "user,day,title_of"),
    **logs("rating holds times", "{user},{item},{epoch}", (1, 2, "none"), "user,item,rating"),
    **logs("names out of place", "{date},{user},{word}", (2, 3, "none"), "user,item,day"),
    **logs(
        "a kind of transaction", "{event},{word},{user}", (3, 2, "none"), "transaction,item,card"
    ),
    **logs("times first, small items", "{epoch},{user},{small}", (2, 3, "none")),
    **logs("two keys", "{user},{small},{item}", (1, 3, "none"), "user_id,shop_id,dish_id"),
    **logs(
        "no emails", "#{user},,{word},", (1, 3, "none"), "Name,Email,Lineitem name,Lineitem sku"
    ),
    **logs("worded stars", "{name},{word},{stars} stars", (1, 2, "none"), "user,item,rating"),
    **logs(
        "a sale's number",
        "{n1}00,{user},{word},{price}",
        (2, 3, "none"),
        "sale_id,customer,what,price",
    ),
    **logs("a branch", "{user},{stars},{word}", (1, 3, "none"), "customer_id,store_id,description"),
    **logs("a waiter", "{user},{stars},{word}", (1, 3, "none"), "client,waiter_id,meal"),
    **logs("a visit", "{user},{n1}7,/{word},{date}", (1, 3, "none"), "user_id,visit_id,page,date"),
    "only visits": Export(log("{user},{n1}7,{date}", "user_id,visit_id,date", MANY), None),
    "unknown names": Export(log("m{user},{word}", "who,likes", MANY), LARGE, (1, 2, "none")),
    "only a date beside the user": Export(log("{user},{date}", "user,visited"), None),
    "only a verb beside the user": Export(log("{user},{event}", "user,did"), None),
    "only ratings beside the user": Export(log("{user},{halves}", "user,note"), None),
    "only prices beside the user": Export(log("{user},{price}", "user,paid"), None),
    "only a category": Export(log("{user},{small},{age}", "user_id,category_id,qty"), None),
    "a report": Export("customer,product\nann,tea\n,jam\n,bun\nbob,tea\n,egg\n", None),
    "split decimals": Export("user,item,rating\n1,a,4,5\n1,b,3\n2,a,2,5\n2,c,4\n3,a,1,5\n", None),
    # Lists, where a row should have one item.
    "a list a cell": Export('user,item\n1,"[11, 12]"\n2,[11]\n3,"[12, 13]"\n', None),
    "Python lists": Export("['tea', 'jam']\n['tea']\n['bun', 'jam', 'egg']\n", None),
    "sets": Export("{tea,jam}\n{tea,bun}\n{bun,jam}\n", None),
    "user and list": Export("ann\t[11, 12]\nbob\t[11]\ncy\t[12, 13]\n", None),
    "joined items": Export("order_id,products\n1,tea|jam\n2,tea\n3,jam|bun|egg\n", None),
    "quoted baskets": Export('"tea,jam"\n"tea"\n"jam,bun,egg"\n"bun,tea"\n', None),
    "named sections": Export("ann\ntea,5\njam,3\nbun,1\nbob\ntea,4\negg,2\n", None),
    "one long section": Export("1:\n" + log("{user},{stars},{date}", pairs=MANY), None),
    "long sections": Export(
        "".join(f"Film {n}\n" + log("{user},{stars},{date}", pairs=MANY) for n in (1, 2)), None
    ),
    "another file appended": Export(
        log("{user},{item},{stars}", pairs=MANY) + log("{user},{item}", pairs=MANY), None
    ),
    "commented sections": Export("# user 1\n10,5\n11,3\n# user 2\n10,4\n12,1\n", None),
    "keyed sections": Export("user,1\n10,5,7\n11,3,8\n12,3,9\nuser,2\n10,4,7\n13,4,9\n", None),
    "items with values": Export("1 10:5 11:3\n2 10:4\n3 11:2 12:1 13:5\n", None),
    "sizes first": Export("Item(s),Item 1,Item 2,Item 3\n3,a,b,c\n2,a,b,\n1,c,,\n2,d,a,\n", None),
    "NA padded": Export("V1,V2,V3\ntea,jam,NA\ntea,NA,NA\nbun,jam,egg\njam,NA,NA\n", (4, 4, 7)),
    "None padded": Export("tea,jam,None\ntea,None,None\njam,bun,egg\n", (3, 4, 6)),
    "comma padded": Export("tea,jam,\ntea,,\njam,bun,egg\nbun,,\n", (4, 4, 7)),
    "padded numbers": Export("11,12,13\n11,12,\n12,13,\n11,,\n12,13,14\n", (5, 4, 11)),
    "mostly pairs": Export("tea,jam\njam,bun\ntea,bun,egg\negg,jam\ntea,egg\n", (5, 4, 11)),
    "item columns": Export("Item 1,Item 2,Item 3\ntea,jam,bun\njam,tea,\nbun,,\n", (3, 3, 6)),
    "pandas baskets": Export(",0,1,2\n0,tea,jam,bun\n1,jam,tea,\n2,bun,,\n", (3, 3, 6)),
    "receipts": Export("T1,tea,jam,bun\nT2,jam\nT3,bun,tea\n", (3, 3, 6)),
    "receipt columns": Export("Bon,Product1,Product2\n7,tea,jam\n9,jam,\n12,bun,tea\n", (3, 3, 5)),
    "lists under a header": Export("user,items\n1,tea,jam,bun\n2,jam\n3,bun,tea\n", (3, 3, 6)),
    "numbered users": Export(
        "".join(f"{u} {' '.join(map(str, range(u, u + 1 + u % 5)))}\n" for u in range(20)),
        (20, 24, 60),
    ),
    "pandas baskets, no index": Export("0,1,2\ntea,jam,bun\njam,tea,\nbun,,\n", (3, 3, 6)),
    "pandas baskets of numbers": Export(
        "0,1,2,3\n11,12,13,14\n11,12,,\n12,13,,\n11,,,\n", (4, 4, 9)
    ),
    "SPMF": Export("5 -1 6 7 -1 -2\n6 -1 -2\n5 -1 8 -1 7 -1 9 -1 -2\n", (3, 5, 8)),
    "colons": Export("1: 11 12 13\n2: 12\n3:\n4: 11 14 15 16\n", (3, 6, 8)),
    "days first": Export(
        "day,items\n2024-03-01,tea,jam\n2024-03-01,bun\n2024-03-02,jam,egg,tea\n", None
    ),
    # Matrices.
    **{
        name: Export(text, counts, rated=True)
        for name, (text, counts) in {
            "pivot": ("userId,1,2,3\n1,4.0,,5.0\n2,,3.0,\n3,1.0,2.0,\n", (3, 3, 5)),
            "pivot of zeros": (",101,102,103\n7,4.0,0.0,5.0\n8,0.0,3.0,0.0\n", (2, 3, 3)),
            "pivot with an index": (",user_id,a,b\n0,ann,4,\n1,bob,,3\n2,cy,1,2\n", (3, 2, 4)),
            "survey": ("Name;Up;Jaws;Big\nann;4,5;;3\nbob;;2;1\n", (2, 3, 4)),
            "R matrix": ('"a" "b" "c"\n"ann" 4 NA 2\n"bob" NA 3 1\n"cy" 1 NA NA\n', (3, 3, 5)),
            "an item called book": ("user,tea,book,jam\nann,4,2,5\nbob,3,1,1\n", (2, 3, 6)),
            "item1 to item3": (",item1,item2,item3\nann,4,2,5\nbob,3,1,1\n", (2, 3, 6)),
            "one-hot": (
                "tea,jam,bun\nTrue,False,True\nTrue,True,False\nFalse,False,True\n",
                (3, 3, 5),
            ),
            "one-hot digits": ("tea,jam,bun\n1,0,1\n1,1,0\n0,0,1\n", (3, 3, 5)),
            "ARFF ticks": ("tea,jam,bun\nt,?,t\nt,t,?\n?,?,t\n", (3, 3, 5)),
            "ticks": ("member,golf,chess,yoga\nann,x,,x\nbob,,x,\ncy,x,,\n", (3, 3, 4)),
            "a form": (
                "Timestamp,Name,Up,Big\n2024-03-01 10:00,ann,4,\n2024-03-02 9:00,bob,3,5\n",
                (2, 2, 3),
            ),
            "dashes": ("user,a,b,c\nann,4,-,2\nbob,?,3,1\n", (2, 3, 4)),
            "numbered both ways": (",1,2,3\n1,4,5,3\n2,3,3,1\n3,1,2,5\n", (3, 3, 9)),
            "R without names": (
                '"","V1","V2","V3"\n"1",4,NA,2\n"2",NA,3,1\n"3",1,2,NA\n',
                (3, 3, 6),
            ),
            "two items": ("user,harp,stars\n1,1,0\n2,0,1\n3,1,1\n", (3, 2, 4)),
            "play counts": ("user,abba,blur,cher\nann,120,0,33\nbob,0,7,0\n", (2, 3, 3)),
            "no names": ("ann,4,0,5,1\nbob,0,3,3,0\ncy,1,1,0,0\n", (3, 4, 7)),
            "bare": ("1 0 1 0\n0 1 1 0\n1 0 0 1\n", (3, 4, 6)),
            "bare stars": ("5,3,0,1\n4,0,0,1\n1,1,0,5\n1,0,0,4\n0,1,5,4\n", (5, 4, 13)),
        }.items()
    },
    "worded answers": Export(
        "Name,tea,jam,bun\n" + "".join(f"p{n},Good,Bad,Good\n" for n in range(12)), None, (1, 2, 3)
    ),
    "ages": Export("user,Age,a,b,c\nann,34,1,,3\nbob,51,,4,5\ncy,19,2,2,\ndi,27,,5,1\n", None),
    "99 for none": Export("user,a,b,c,d\nann,99,-2.5,3,99\nbob,4,99,99,1\ncy,1,2,99,7\n", None),
    "totals": Export("user,a,b,Grand Total\nann,1,2,3\nbob,,1,1\nGrand Total,1,3,4\n", None),
    "items down": Export("movie,ann,bob,cy\nUp,4,,5\nJaws,,3,1\n", None),
    # Bad lines that may be skipped.
    "guests": Export(log("{user},{word}", "user,item") + "NULL,tea\n\\N,jam\n,bun\n", SMALL),
    "null among numbers": Export(log("{user},{item}") + "null,501\n12,None\n", SMALL),
    "cut short": Export(log("{user},{item},{stars}") + "14,5", SMALL, rated=True),
    "a total": Export(
        log("{name},{word},{stars}", "user,item,rating") + "Total,,27\n", SMALL, rated=True
    ),
    "a title": Export("Ratings\n" + log("{user},{item},{stars}"), SMALL, rated=True),
    "an open quote": Export(log('"{name}","{word}"', "user,item") + '"ed","te\n', SMALL),
    # Files that look odd and are sound.
    **_read("plain", "{user},{item},{stars},{epoch}", rated=True),
    **_read("small item ids", "{user},{small},{stars}", rated=True),
    **_read("small item ids and plays", "{user},{small},{plays}", rated=True),
    **_read("plays", "{name}\t{word}\t{plays}", rated=True),
    **_read("steps as times", "{user} {item} {halves} {n}", rated=True),
    **_read("reviews", "{user},{item},{stars},liked the {word}", rated=True),
    **_read("ISBNs", "{user},0195153{item},{stars}", rated=True),
    **_read("EANs", "{user},1234567890{item}"),
    **_read("phone numbers", "98765432{user},{word},{stars}", rated=True),
    **_read("versions", "{name},1.2.{small}"),
    **_read("SKUs", "{name},ABC-12-{small},{stars}", rated=True),
    **_read("floats", "{user}.0,{item}.0,{stars}.0", rated=True),
    **_read("no ratings", "{user},{item},NULL,{date}"),
    **_read("no ratings by name", "{user},{item},,{date}", "user,item,rating,date"),
    **_read("notes in no column", "{user},{item},{stars},,{day}", "user,item,rating,,", rated=True),
    **_read("one key", "{user},{item},{small},{price}", "user_id,dish_id,category_id,price"),
    **_read("a key's name", "{user},{item},{word}", "user_id,dish_id,dish"),
    **_read("links", "{name},{word}", "source,target"),
    "Matrix Market": honest(
        "%%MatrixMarket matrix coordinate real general\n% x\n9 8 3\n1 2 5\n1 3 4\n2 2 1\n",
        (2, 2, 3),
        True,
    ),
    "half a matrix": Export(
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 5\n", None
    ),
    **_read("Japanese", "{user},{item},{stars},{date}", "ユーザーID,商品ID,評価,日時", rated=True),
    "titles": honest("ann,1984,5\nann,11:14,3\nbob,11:14,4\nbob,2012,1\n", (2, 3, 4), True),
    "one title": honest("ann,11:14\nbob,11:14\n", (2, 1, 2)),
    "brackets": honest("ann,[REC]\nbob,(500) Days\nbob,[REC]\n", (2, 2, 3)),
    "articles": honest('ann,"Matrix, The"\nbob,"Thing, The"\ncy,"Fly, The"\n', (3, 3, 3)),
    "two users": honest("1,1,5\n2,2,3\n", (2, 2, 2), True),
    "a row each": honest("user,item,rating,time\n1,1,5,1\n2,2,3,2\n3,1,4,3\n", (3, 2, 3), True),
    "held out": honest(
        "0\t25\t5\t978824351\n1\t133\t3\t978300174\n2\t207\t4\t978298504\n", (3, 3, 3), True
    ),
    "NA": honest("NA,tea\n7,NA\n7,None\n", (2, 3, 3)),
    "follows": honest("ann,bob\nbob,ann\ncy,ann\n", (3, 2, 3)),
    "comments": honest(
        "1,10,5\n// by hand\n1,11,3\n# a, b, c\n# more,,\n2,10,4\n", (2, 2, 3), True
    ),
}
