"""What the shared options ask for: the data, the recommender, the workers and the output."""

import os
import re
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from cfrec.batch.runner import Runner
from cfrec.cli.output import Destination
from cfrec.data.dataset import Dataset
from cfrec.data.options import ReadOptions, make_read_options
from cfrec.data.sources import Source, demo_path, named_together
from cfrec.errors import DataError, UsageError, quoted
from cfrec.files import check_targets
from cfrec.loading import load
from cfrec.models import model_class
from cfrec.recommender import Recommender
from cfrec.settings import Settings, applies, make_settings, option_name

T = TypeVar("T")
_FILE_OPTIONS = (
    *("users_from", "only_from", "pairs", "test"),
    *("model", "catalog", "user_features", "item_features"),
)


class Request:
    def __init__(self, params: dict[str, Any]) -> None:
        self.given = {name: value for name, value in params.items() if value not in (None, ())}
        self.settings = {name: self.given[name] for name in Settings._fields if name in self.given}
        self.reading = {
            name: self.given[name] for name in ReadOptions._fields if name in self.given
        }
        self.read_options = make_read_options(**self.reading)
        self.destination = Destination(*map(self.given.get, Destination._fields))  # type: ignore[arg-type]
        self.inputs: list[str] = [self.given[name] for name in _FILE_OPTIONS if name in self.given]
        self.inputs += [*self.given.get("exclude_from", ()), *self.given.get("exclude_pairs", ())]
        self.choose("data", "demo", "model", required=False)
        self._shard = _parse_shard(self.given.get("shard", "1/1"))
        if [*self.inputs, *self.given.get("data", ())].count("-") > 1:
            raise UsageError("Only one option can read standard input.")

    def choose(self, *names: str, required: bool = True) -> str:
        """The one of these options that was given."""
        chosen = [name for name in names if name in self.given]
        if len(chosen) > 1:
            raise UsageError(f"Use only one of {' and '.join(map(option_name, chosen))}.")
        if required and not chosen:
            raise UsageError(f"Give one of {', '.join(map(option_name, names))}.")
        return chosen[0] if chosen else ""

    def runner(self) -> Runner:
        self.choose("jobs", "scheduler", required=False)
        return Runner(self.given.get("jobs"), self.given.get("scheduler"))

    def shard(self, members: Sequence[T], before: int = 0) -> Sequence[T]:
        """This shard's part of `members`, which follow `before` others."""
        index, count = self._shard
        return members[(index - before) % count :: count]

    def data_paths(self) -> list[str]:
        if "demo" in self.given:
            return [demo_path()]
        if "data" in self.given:
            return list(self.given["data"])
        path = os.environ.get("CFREC_DATA") or None
        if path is None and not os.path.exists("ratings.csv"):
            raise DataError(
                "No data: there is no ./ratings.csv. Use --data PATH for your own file, --demo for "
                "the toy set, or --model FILE; or get MovieLens with: "
                "cfrec download ml-latest-small"
            )
        return [path or "ratings.csv"]

    def data_options(self) -> list[str]:
        """The words that name the data on a command line."""
        if "demo" in self.given:
            return ["--demo"]
        return [word for path in self.data_paths() for word in ("--data", path)]

    def reading_options(self, features: bool = True) -> list[str]:
        """The words that say how to read it; with those that name feature files, if asked."""
        words = []
        for name, value in self.reading.items():
            if ReadOptions._field_defaults[name] is False:
                words.append(option_name(name))
            elif features or not name.endswith("_features"):
                words += [option_name(name), {True: "yes", False: "no"}.get(value, value)]
        return words

    def data_name(self) -> str:
        if "demo" in self.given:
            return "The toy set"
        return named_together(list(map(Source, self.data_paths())))

    def pairs(self, path: str, data: Dataset) -> list[tuple[str, str]]:
        from cfrec.data.headings import named_as_in_data
        from cfrec.data.lists import read_pairs
        from cfrec.data.misspellings import check_spellings

        pairs = read_pairs(path, named_as_in_data(self.read_options, data.reading))
        check_spellings(Source(path), "user", (user for user, _ in pairs), data.interactions.users)
        check_spellings(Source(path), "item", (item for _, item in pairs), data.interactions.items)
        return pairs

    def dataset(
        self,
        algos: Sequence[str] = (),
        times: bool | Literal["if readable"] = False,
        min_rating: float | None = None,
    ) -> Dataset:
        if "model" in self.given:
            return self.saved_model(whole=True).data
        if times is True and "demo" in self.given:
            raise DataError("This needs times, and the toy set has none. Use --data.")
        for algo in algos:
            model_class(algo)  # a missing extra is reported before a long read
        for name in ("user_features", "item_features", "no_features"):
            if name in self.given and "fm" not in algos:
                raise UsageError(f"{option_name(name)} is for --algo fm.")
            if name != "no_features":
                self.choose(name, "no_features", required=False)
        data = load(
            self.data_paths(),
            times=times,
            features="fm" in algos and "no_features" not in self.given,
            min_rating=min_rating,
            cache="no_cache" not in self.given,
            **self.reading,
        )
        self.inputs += data.inputs
        check_targets([self.given.get("output")], self.inputs)
        return data

    def recommender(self, whole: bool = False) -> Recommender:
        """`whole` says that most of a saved model will be read, so all of it is verified first."""
        if "model" in self.given:
            return self._as_asked(self.saved_model(whole))
        settings = make_settings(**self.settings)
        data = self.dataset([settings.algo], settings.needs_times, settings.least_liked)
        return Recommender(data, **settings._asdict())

    def saved_model(self, whole: bool) -> Recommender:
        from cfrec.store.model_file import open_model

        for name in self.given.keys() & {*ReadOptions._fields, "no_features"} - {"encoding"}:
            raise UsageError(
                f"{option_name(name)} is for reading --data, and a model has been read already. "
                "Leave it out, or fit the model again with it."
            )
        return open_model(self.given["model"], lazy=not whole)

    def _as_asked(self, saved: Recommender) -> Recommender:
        fitted = saved.settings
        for name, value in self.settings.items():
            uses_k = saved.model.kind is not None
            harmless = (name == "k" and (value < fitted.k or not uses_k)) or (
                name == "seed" and not applies("factors", fitted.algo)
            )
            own = fitted.neighbour_exponent if name == "beta" else getattr(fitted, name)
            if value != own and not harmless:
                has = (
                    f"without {option_name(name)}"
                    if own is None or own is False
                    else f"with {option_name(name)} {own}"
                )
                raise UsageError(
                    f"{option_name(name)} contradicts {self.given['model']}, which was fitted "
                    f"{has}. Leave the option out, or fit another model."
                )
        k = self.settings.get("k", fitted.k)
        if k == fitted.k:
            return saved
        return Recommender.restore(saved.data, fitted._replace(k=k), saved.model.state())


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/8; not {quoted(text)}.")
    return int(match[1]) - 1, int(match[2])
