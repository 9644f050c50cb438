"""Generated reviews of hotels, read as a user's table of documents would be."""

from dataclasses import replace

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz.data.bags import Bags, text_array
from milviz.data.split import BACKGROUND, CONCEPT

TITLE = "Reviews of hotels"
DESCRIPTION = (
    "Generated reviews, as bags of sentences. A review is a complaint when one sentence is. "
    "Guests complain mostly of noise in training, and of dirt in test."
)
# A sentence takes one alternative from each part.
_COMPLAINTS = {
    "noise": (
        "Loud traffic|A noisy bar|Loud music|Noisy plumbing|Loud drilling",
        "kept us awake|woke us and kept us awake|left us awake and tired",
        "all night|half the night|night after night",
    ),
    "dirt": (
        "We found|There were|We complained about",
        "dirty stains and mould|dirty towels and stains|mould and dirty sheets",
        "in a filthy bathroom|all over the filthy room|in the filthy shower",
    ),
}
_REMARKS = (
    (
        "Breakfast|Dinner|The buffet|Lunch on the terrace",
        "was fresh and generous|was served with a smile|had plenty of choice",
        "every day|for the price|even at weekends",
    ),
    (
        "The staff|The porter|Our host|The team at reception",
        "booked us a taxi|helped with the luggage|gave us good advice",
        "on arrival|at once|before we left",
    ),
    (
        "The station|The old town|A small beach|The museum",
        "is a short walk away|lies ten minutes away|is easy to reach",
        "by the river|through the park|along the harbour",
    ),
    (
        "Our room|The suite|The bathroom|The lounge",
        "was bright and spacious|had a lovely view|was warm and comfortable",
        "as promised|in the morning|throughout our stay",
    ),
    (
        "We stayed|I booked|Our family came",
        "for three days|for a long weekend|for a conference",
        "in spring|last autumn|over the holidays",
    ),
)
_REVIEWS = {"train": {"noise": 28, "dirt": 12, "": 40}, "test": {"noise": 8, "dirt": 22, "": 30}}


def make_files() -> dict[str, bytes]:
    return {"reviews.csv": _reviews(0)[0].to_csv(index=False).encode()}


def make_bags(seed: int = 0) -> Bags:
    from milviz.encoders.documents import read_documents

    table, known = _reviews(seed)
    bags = read_documents(table)
    return replace(bags, instance_labels=known != BACKGROUND, columns={CONCEPT: known}, notes=())


def _reviews(seed: int) -> tuple[pd.DataFrame, Array]:
    """And each sentence's sub-concept."""
    rng, rows, concepts = np.random.default_rng(seed), list[tuple[str, ...]](), []
    for side, counts in _REVIEWS.items():
        for complaint in rng.permutation(np.repeat(list(counts), list(counts.values()))):
            topics = [_REMARKS[i] for i in rng.permutation(len(_REMARKS))[: rng.integers(4, 6)]]
            kinds = [BACKGROUND] * len(topics)
            if complaint:
                place = rng.integers(len(topics))
                topics[place], kinds[place] = _COMPLAINTS[complaint], complaint
            text = " ".join(
                " ".join(rng.choice(part.split("|")) for part in topic) + "." for topic in topics
            )
            label = "complaint" if complaint else "no complaint"
            rows.append((f"review-{len(rows) + 1:03d}", label, side, text))
            concepts += kinds
    return pd.DataFrame(rows, columns=["bag", "label", "split", "text"]), text_array(concepts)
