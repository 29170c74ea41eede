import shlex
import time

from cfrec import progress
from cfrec.cli.command import ModelOptions, command
from cfrec.cli.fit import Saving
from cfrec.cli.output import Destination, Printing
from cfrec.cli.request import Origin
from cfrec.cli.splitting import Test
from cfrec.cli.workers import Sharing
from cfrec.errors import UsageError, counted
from cfrec.evaluation.budget import Budget
from cfrec.evaluation.splits import Plan, folds_of
from cfrec.models import registry
from cfrec.models.settings import Settings
from cfrec.reading.options import ReadOptions
from cfrec.recommender import Recommender


@command(
    without=("model", "scheduler", "shard", "folds"), several={"algo": ",".join(registry.tunable())}
)
def tune(
    budget: Budget,
    test: Test,
    origin: Origin,
    options: ModelOptions,
    reading: ReadOptions,
    sharing: Sharing,
    saving: Saving,
    printing: Printing,
) -> None:
    """Find the best model and settings, and save that model.

    The search runs on a validation split of the training rows. The winner is then shown beside
    the default and popularity on the test split, and fitted again on all the data.
    Models whose extra is not installed take no part, and next only under a split by time.

    \b
    Examples:
      cfrec tune --demo --trials 10 -o best.cfrec
      cfrec tune --data ratings.csv --algo usercf,itemcf --budget 30 -o best.cfrec
    """
    from cfrec.evaluation.entries import Entry, with_baselines
    from cfrec.evaluation.judge import Judge, make_rules
    from cfrec.evaluation.scoring import compare
    from cfrec.evaluation.tuning import Tuner
    from cfrec.evaluation.verdict import verdict

    started, seed = time.perf_counter(), options.get("seed", 0)
    if saving.output == "-":
        raise UsageError("The table goes to standard output, so give -o a file name.")
    if test.kind == "kfold":
        raise UsageError("tune sets one test split aside. Use --split random, last or time.")
    defaults = _defaults(options, test.is_timed)
    data, (fold,) = test.load(origin, reading, defaults, seed)
    (validation,) = folds_of(fold.train, Plan(split=test.split), seed + 1)
    rules = make_rules(test.n, options, None, test.include_seen)
    with sharing.runner() as runner:
        judge = Judge(validation, rules, runner, any(each.uses_features for each in defaults))
        tuner = Tuner(judge, defaults, set(options), seed)
        winner = tuner.run(budget)
        entries = with_baselines([Entry("default", defaults[0]), Entry("winner", winner)])
        results = compare([fold], entries, rules, runner)
    progress.note(f"After {counted(len(tuner.trials), 'trial')}, on the test split:")
    table = [
        (entry.label, *(result.row | {"algo": entry.settings.algo}).values())
        for entry, result in zip(entries, results)
    ]
    Destination(**printing.values()).write(["model", *results[0].row], table)
    progress.note(verdict(results[: -1 if winner == defaults[0] else None], test.n))
    if not winner.uses_features:
        data = data.without_features()
        reading = reading.replace(user_features=None, item_features=None)
    saving.save(Recommender(data, winner), sharing, started)
    words = origin.data_words() + reading.words() + ["--algo", winner.algo, *winner.words()]
    words += ["--no-features"] * (winner.uses_features and origin.no_features)
    fit = shlex.join(["cfrec", "fit", *words, "-o", saving.output])
    progress.note(f"The same model comes from: {fit}")


def _defaults(options: ModelOptions, timed: bool) -> list[Settings]:
    """Each model that takes part, with the options that were given."""
    algos, rater = options.pop("algo", None), registry.RATER
    if rater.changed().items() <= options.items():
        if algos not in (None, [rater.algo]):
            raise UsageError(
                f"--objective rating is tuned by RMSE, which only --algo {rater.algo} has."
            )
        algos = [rater.algo]
    return registry.settings_for(
        algos or list(filter(registry.is_installed, registry.tunable(timed))), options
    )
