"""The settings as users meet them: one table for the widgets, the flags and the links."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Control:
    """``kind`` is bool, int, float or str. A ``default`` of None means automatic, or off."""

    name: str
    label: str
    kind: type
    default: Any
    help: str
    bounds: tuple[float, float] = (0, 1)
    choices: tuple[str, ...] = ()


EXPECTED_SHARE = Control(
    "expected_positive_share",
    "What share of the test bags do you expect to be positive?",
    float,
    None,
    "0.1 is one in ten. By default MIKI estimates it. If you know it, say so: it guides the "
    "adaptation, and moves the threshold.",
    (0.001, 0.999),
)
PUBLISHED = Control(
    "published",
    "Published algorithm",
    bool,
    False,
    "Run MIKI as in the paper, without milviz's departures from it.",
)
FORMS = {False: "milviz's MIKI", True: "MIKI as published"}
FORM_COLUMN = "form of MIKI"
MAIN = (
    Control(
        "n_concepts",
        "Sub-concepts",
        int,
        6,
        "The most kinds of key instance to look for. Unneeded ones vanish.",
        (1, 20),
    ),
    Control(
        "n_rounds",
        "Rounds",
        int,
        3,
        "How often instances are scored, chosen and reweighted.",
        (1, 10),
    ),
    Control(
        "start",
        "Start",
        str,
        "auto",
        "Which instances of positive bags begin as keys: all of them, or only each bag's "
        "witness, the one least like any negative. Auto picks by the training labels.",
        choices=("auto", "all", "witness"),
    ),
)
PARTS = (
    Control(
        "use_test_prototypes",
        "Test prototypes",
        bool,
        True,
        "Let likely keys of the test bags be prototypes too.",
    ),
    Control(
        "self_training",
        "Self-training",
        bool,
        True,
        "Let the clearest test bags teach the instance model. Their labels are never read.",
    ),
    Control(
        "weigh_instances",
        "Instance weights",
        bool,
        True,
        "Give more weight to training instances that resemble test instances.",
    ),
    Control(
        "weigh_bags",
        "Bag weights",
        bool,
        True,
        "Give more weight to training bags that resemble test bags.",
    ),
)
EXPERT = (
    Control(
        "use_whole_bag",
        "Whole-bag view",
        bool,
        True,
        "Let the classifier use all of a bag's instances, where that ranks training bags better. "
        "Switch it off if only keys may decide.",
    ),
    Control(
        "n_train_prototypes",
        "Training prototypes",
        int,
        None,
        "By default one for each positive training bag, at most 500.",
        (1, 5000),
    ),
    Control(
        "n_test_prototypes",
        "Test prototypes, how many",
        int,
        None,
        "By default one for each test bag that is expected to be positive, at most 500.",
        (1, 5000),
    ),
    Control(
        "gamma",
        "Embedding γ",
        float,
        3.0,
        "How near an instance must be to match a prototype. Larger is stricter. Its unit is one "
        "over the mean squared distance between instances.",
        (0.01, 100),
    ),
    Control(
        "C",
        "Classifier C",
        float,
        4.0,
        "How closely the classifier fits the training bags.",
        (0.01, 1000),
    ),
    Control(
        "relative",
        "Relative ratio a",
        float,
        0.0,
        "Above 0, no density ratio exceeds 1/a, which steadies the weights.",
        (0, 0.95),
    ),
    Control(
        "max_weight",
        "Largest bag weight",
        float,
        None,
        "Clip the final bag weights, whose mean is 1. By default none is clipped.",
        (1, 100),
    ),
    Control(
        "max_landmarks",
        "Landmarks",
        int,
        500,
        "With more instances than this, the instance model uses low-rank features.",
        (20, 5000),
    ),
    Control(
        "max_bag_size",
        "Shortlist",
        int,
        None,
        "Learn from at most this many instances of each bag, and then score all. By default 128 "
        "where the data is large, as whole slides are, and otherwise all.",
        (2, 1_000_000),
    ),
    Control(
        "random_state",
        "Seed",
        int,
        0,
        "The same seed gives the same result.",
        (0, 2**31 - 1),
    ),
)
SCALING = Control(
    "scaling",
    "Scaling",
    str,
    "auto",
    "Range and standard suit measurements in mixed units; none suits word counts and pixels. "
    "Auto chooses between range and none. All are learnt from the training bags.",
    choices=("auto", "range", "standard", "none"),
)
FILL_MISSING = Control(
    "fill_missing",
    "Fill missing values",
    bool,
    False,
    "Fill each missing value with its column's median, or commonest value, in the training bags.",
)
CONTROLS = {
    control.name: control
    for control in (EXPECTED_SHARE, *MAIN, PUBLISHED, *PARTS, *EXPERT, SCALING, FILL_MISSING)
}
SHIFT_LABELS = {
    "strength": "Shift strength",
    "train_mix": "Training mix",
    "test_mix": "Test mix",
    "test_positive_share": "Share of positive test bags",
    "test_class_mix": "Test mix of classes",
    "drift": "Drift of the keys",
    "background": "Shift of the background",
    "train_keys": "Most keys in a training bag",
    "test_keys": "Most keys in a test bag",
    "by": "Split by",
    "n_concepts": "Sub-concepts to find",
    "test_share": "Share of test bags",
    "seed": "Shift's seed",
}


def changed(settings: dict[str, Any]) -> dict[str, Any]:
    """Only the settings that differ from their defaults."""
    return {
        name: value
        for name, value in settings.items()
        if name not in CONTROLS or value != CONTROLS[name].default
    }
