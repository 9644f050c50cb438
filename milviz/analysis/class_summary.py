"""What a run of several classes learnt of the classes themselves, in sentences."""

import numpy as np

from milviz._utils.errors import listing
from milviz.data.classes import class_codes
from milviz.experiment.run import Run

_MOST_NAMED = 6


def background_sentence(run: Run) -> str:
    if run.background is None:
        return "No class was taken as the background, so each has keys of its own."
    return f"“{run.background}” is the background: it has no keys of its own."


def shares_sentence(run: Run) -> str:
    """Each class's share of the test bags, from no test label, beside its share in training.

    MIKI has moved each class's threshold by its estimate of that class's share. The mean of the
    probabilities brings those estimates together.
    """
    known = np.bincount(class_codes(run.train, run.classes)) / len(run.train)
    low, high = f"{known.min():.0%}", f"{known.max():.0%}"
    span = low if low == high else f"{low} to {high}"
    training = f"In training, each class has {span} of the bags."
    if not run.offers("new bags"):
        return training
    if not run.offers("adaptation"):
        return f"{training} {run.method} does not adapt to the test bags, nor to their shares."
    balances = {name: run.in_view(name).miki.balance_ for name in run.classes}
    unsure = [name for name, found in balances.items() if not (found and found.can_tell)]
    if len(unsure) > len(balances) / 2:
        return f"{training} The test side's shares cannot be told."
    found = run.class_scores("test").mean(axis=0)
    named = np.sort(np.argsort(-abs(found - known))[:_MOST_NAMED])
    shares = ", ".join(f"{found[i]:.0%} “{run.classes[i]}”" for i in named)
    which = ", for the classes that moved most," * (len(named) < len(found))
    doubt = f" It is unsure of {listing(unsure)}." * bool(unsure)
    return f"{training} In test, MIKI estimates{which} {shares}.{doubt}"
