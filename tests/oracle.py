"""The scoring rules, computed the slow and obvious way from dicts. It shares no code with cfrec."""

import math
from collections import defaultdict


def id_order(name):
    return (0, int(name), name) if name.isascii() and name.isdigit() else (1, 0, name)


def top(scores, n):
    return sorted(scores.items(), key=lambda p: (-float(f"{p[1]:.12g}"), id_order(p[0])))[:n]


class Oracle:
    def __init__(self, rows, algo="usercf", k=30, **options):
        """`rows` are (user, item, rating) or (user, item, rating, time)."""
        self.algo, self.k, self.options = algo, k, options
        latest = {}
        for user, item, rating, *time in rows:
            time = time[0] if time else 0
            if time >= latest.get((user, item), (0, time))[1]:
                latest[user, item] = rating, time
        self.newest = max(time for _, time in latest.values())
        self.seen = defaultdict(set)
        self.links = {"user": defaultdict(dict), "item": defaultdict(dict)}
        for (user, item), (rating, time) in latest.items():
            self.seen[user].add(item)
            if rating >= max(0, options.get("min_rating", 0)):
                self.links["user"][user][item] = self.links["item"][item][user] = rating, time

    def decay(self, time):
        half_life = self.options.get("half_life")
        return 0.5 ** ((self.newest - time) / half_life) if half_life else 1

    def weight(self, rating, time):
        if self.options.get("binary"):
            rating = 1
        if self.options.get("log_scale"):
            rating = math.log1p(rating)
        return rating * self.decay(time)

    def similarity(self, kind, mine, theirs):
        option, shared = self.options.get, set(mine) & set(theirs)
        if len(shared) < option("min_overlap", 1):
            return 0
        sizes = [len(self.links["item" if kind == "user" else "user"][link]) for link in shared]
        damp = {"none": lambda _: 1, "log": lambda n: 1 / math.log1p(n), "linear": lambda n: 1 / n}
        overlap = math.fsum(damp[option("damping", "none")](max(1, size)) for size in sizes)
        a, b, alpha = len(mine), len(theirs), option("alpha", 0.5)
        if option("similarity") == "jaccard":
            denominator = a + b - overlap
        elif "alpha" in self.options or "beta" in self.options or option("shrink"):
            denominator = a**alpha * b ** option("beta", 1 - alpha)
        else:
            denominator = math.sqrt(a * b)
        return overlap / (denominator + option("shrink", 0))

    def neighbours(self, kind, member, k, links=None, peers=False):
        members = self.links[kind]
        mine = members.get(member, {}) if links is None else links
        found = {b: self.similarity(kind, mine, members[b]) for b in list(members) if b != member}
        if peers:
            found = {b: value for b, value in found.items() if set(members[b]) - set(mine)}
        nearest = top({b: value for b, value in found.items() if value}, k)
        return [(b, value ** self.options.get("exponent", 1)) for b, value in nearest]

    def popularity(self):
        window = self.options.get("window", math.inf)
        return {
            item: math.fsum(self.decay(t) for _, t in users.values() if self.newest - t <= window)
            for item, users in self.links["item"].items()
        }

    def scores(self, user, liked=None):
        if self.algo == "popular":
            return self.popularity()
        history = {i: self.weight(*r) for i, r in self.links["user"].get(user, {}).items()}
        if isinstance(liked, dict):
            least = max(0, self.options.get("min_rating", 0))
            history = {i: weight for i, weight in history.items() if i not in liked}
            history |= {i: self.weight(r, self.newest) for i, r in liked.items() if r >= least}
        elif liked:
            own = {i: rating for i, (rating, _) in self.links["user"].get(user, {}).items()}
            usual = math.fsum(own.values()) / len(own) if any(own.values()) else 1
            history |= {i: self.weight(own.get(i, usual), self.newest) for i in liked}
        terms = defaultdict(list)
        if self.algo == "usercf":
            for peer, similarity in self.neighbours("user", user, self.k, history, peers=True):
                for item, rated in self.links["user"][peer].items():
                    terms[item].append(similarity * self.weight(*rated))
        else:
            for own, weight in history.items():
                row = self.neighbours("item", own, self.k)
                norm = {"max": max, "sum": math.fsum}.get(self.options.get("normalize"))
                scale = norm([value for _, value in row]) if norm and row else 1
                for item, similarity in row:
                    terms[item].append(similarity / scale * weight)
        return {item: math.fsum(values) for item, values in terms.items()}

    def recommend(self, user, n=10, liked=None, allowed=lambda item: True, include_seen=False):
        disliked = [i for i, r in liked.items() if r < 0] if isinstance(liked, dict) else []
        seen = {*disliked, *(() if include_seen else [*(liked or ()), *self.seen.get(user, ())])}
        scores = self.lowered(self.scores(user, liked), disliked).items()
        return top({i: s for i, s in scores if s > 0 and i not in seen and allowed(i)}, n)

    def lowered(self, scores, disliked):
        """Each of a dislike's 30 nearest loses the squared cosine of its nearest dislike."""
        users, share = self.links["item"], defaultdict(float)
        for own in disliked:
            mine = set(users.get(own, ()))
            cosines = {
                item: len(mine & set(theirs)) / math.sqrt(len(mine) * len(theirs))
                for item, theirs in users.items()
                if item != own and mine & set(theirs)
            }
            for item, cosine in top(cosines, 30):
                share[item] = max(share[item], cosine**2)
        return {item: score - abs(score) * share[item] for item, score in scores.items()}


def capped(ranking, genres, most, n):
    """Down the ranking, each item that leaves no genre with more than `most`."""
    taken = []
    for item in ranking:
        if all(sum(genre in genres[other] for other in taken) < most for genre in genres[item]):
            taken.append(item)
    return taken[:n]
