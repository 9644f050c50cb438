"""Random tables as researchers keep them, each with its truth. Nothing here looks at the reader.

A study has subjects, each with some bags. Its columns are drawn from the words of one field, or of
another language, and are spelt, ordered and saved in one of the usual ways.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# Words for the subject, the bag, the instance and the label.
FIELDS = [
    ("patient case subject", "slide specimen biopsy wsi", "tile patch", "diagnosis label class"),
    ("donor patient participant", "sample specimen", "cell event", "condition disease label"),
    ("mouse animal subject", "sample image scan", "cell region", "label outcome target"),
    ("scaffold series", "molecule compound mol", "conformer pose", "active activity class label"),
    ("author user", "document article bag", "paragraph segment", "label class target"),
    ("subject participant", "recording video bag", "frame window", "label class ground_truth"),
]
RARER_FIELDS = [
    ("patient mrn pt", "core block section accession", "spot nucleus", "subtype relapse msi"),
    ("donor volunteer", "tube well aliquot draw", "cell droplet", "genotype group status treated"),
    ("machine line", "wafer lot part", "die point", "defect passed quality result"),
    ("farm grower", "plot tree field", "leaf pixel", "infected species yield_class"),
    ("Patient Tier", "Probe Schnitt", "Zelle Kachel", "Befund Klasse Diagnose"),
    ("paciente sujeto", "muestra lámina", "célula parche", "clase etiqueta resultado"),
    ("患者", "样本 切片", "细胞", "类别 标签"),
]
CLASSES = [
    *([0, 1], [0, 1], [-1, 1], [1, 2], [False, True], ["no", "yes"], ["-", "+"], [0, 1, 2]),
    *(["normal", "tumour"], ["None", "Severe"], ["none", "mild", "severe"], ["LUAD", "LUSC"]),
    *(["G1", "G2", "G3"], ["not responding", "responding well"]),
]
MEASURES = (
    "area perimeter intensity contrast entropy length width depth energy ratio CD3 CD4 CD8 FSC-A "
    "mass charge volume density speed pitch score response_time mean sd peak count spots"
)
DATES = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%Y-%m-%d %H:%M", "%Y%m%d", ""]


@dataclass
class Truth:
    """For each row: its bag, label, subject, side and whether it is a key. ``columns`` gives the
    header of each of those that the table has, and of a twin of the bag's id."""

    text: str
    is_ordinary: bool
    columns: dict[str, str]
    rows: pd.DataFrame
    features: list[str]
    covariates: list[str]


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.style = self.pick([str, str, str, str.upper, self._title, self._camel])

    def pick(self, choices):
        choices = choices.split() if isinstance(choices, str) else choices
        return choices[self.rng.integers(len(choices))]

    def chance(self, share):
        return self.rng.random() < share

    def _title(self, name):
        return name.replace("_", " ").title()

    def _camel(self, name):
        return name[0] + self._title(name).replace(" ", "")[1:]

    def id_name(self, words):
        return self.pick(words) + self.pick(["", "", "_id", "_id", "_name", "_no", "_code"])

    def ids(self, n):
        """Distinct ids: counted, with gaps, or long; bare, or after some letters."""
        numbers = self.pick(
            [
                np.arange(n) + self.pick([0, 1, 1, 101]),
                np.sort(self.rng.choice(3 * n, n, replace=False)) + 1,
                self.rng.choice(900_000, n, replace=False) + 100_000,
            ]
        )
        letters = "".join(self.rng.choice(list("ABCDKMPS"), self.pick([1, 2])))
        form = self.pick(["{1}", "{0}{1}", "{0}-{1:03}", "{0}_{1}_a", "{0} {1}"])
        return np.array([form.format(letters, k) for k in numbers])

    def dates(self, n):
        days = self.rng.integers(43_000, 43_000 + self.pick([30, 1500]), n)
        form = self.pick(DATES)
        stamps = pd.Timestamp("1899-12-30") + pd.to_timedelta(days, "D")
        return np.array(stamps.strftime(form)) if form else days  # else as Excel counts them

    def measures(self, n_rows):
        rng, width = self.rng, self.rng.integers(2, 9)
        names = [f"{self.pick('f feat_ pc V')}{j}" for j in range(width)]
        names = rng.permutation(MEASURES.split())[:width] if self.chance(0.6) else names
        kinds = [
            lambda: rng.normal(0, 10 ** rng.uniform(-1, 3), n_rows).round(4),
            lambda: rng.poisson(self.pick([0.5, 4, 60]), n_rows),
            lambda: rng.integers(self.pick([2, 256, 70_000]), size=n_rows),
        ]
        kinds = self.pick([kinds[:1], kinds[:1], kinds, kinds[1:]])
        return {str(name): self.pick(kinds)() for name in names}

    def unrelated(self, values, y):
        """A value for each subject or bag, which does not happen to give the label away."""
        while True:
            drawn = self.rng.choice(values, len(y))
            shares = pd.crosstab(drawn, y).max(axis=1)
            if len(shares) > 1 and shares.sum() <= 0.75 * len(y):
                return drawn


def random_table(seed):
    d = Draw(seed)
    rng, is_ordinary = d.rng, d.chance(0.6)
    subject_words, bag_words, instance_words, label_words = d.pick(
        FIELDS if is_ordinary else RARER_FIELDS
    )
    n_subjects, has_subjects = int(rng.integers(12, 41)), d.chance(0.45)
    subject = np.repeat(np.arange(n_subjects), rng.integers(1, 4, n_subjects) ** has_subjects)
    classes, n = d.pick(CLASSES), len(subject)
    of_subject = rng.permutation(n_subjects) % len(classes)
    y = of_subject[subject] if d.chance(0.8) else rng.permutation(n) % len(classes)
    sizes = rng.integers(d.pick([1, 3]), d.pick([6, 15]), n)
    bag = np.repeat(np.arange(n), sizes)
    place = np.arange(len(bag)) - np.searchsorted(bag, bag)
    truth = pd.DataFrame({"bag": d.ids(n)[bag], "label": np.array(classes)[y[bag]]})
    features = d.measures(len(bag))
    if not is_ordinary and d.chance(0.25):
        return _without_header(d, truth, features)

    names = {"bag": d.id_name(bag_words), "label": d.pick(label_words)}
    others, covariates = {}, {}
    if has_subjects:
        names["group"], truth["group"] = d.id_name(subject_words), d.ids(n_subjects)[subject[bag]]
    if d.chance(0.3):
        sides = d.pick([("train", "test"), ("Training", "Test"), ("TRAIN", "TEST")])
        truth["split"] = np.array(sides)[(rng.permutation(n_subjects) % 4 == 0)[subject[bag]] * 1]
        names["split"] = d.pick("split set subset partition")
    if len(classes) == 2 and d.chance(0.25):
        names["instance_label"] = d.pick("key is_key instance_label in_lesion witness")
        truth["instance_label"] = y[bag] * ((place == 0) | (rng.random(len(bag)) < 0.2))
    if d.chance(0.4):
        others[d.id_name(instance_words)] = d.pick(
            [place, place + 1, np.arange(len(bag)), [f"i{k}" for k in rng.permutation(len(bag))]]
        )
    if d.chance(0.3):
        others[d.pick("date scan_date collected acquired_on Datum")] = d.dates(n)[bag]
    if d.chance(0.2):
        sites = d.pick([["north", "south", "east"], ["H1", "H2"], [1, 2, 3]])
        others[d.pick("site hospital center lab scanner batch")] = d.unrelated(sites, y)[bag]
    if d.chance(0.1):
        others[d.pick("fold cv_fold kfold")] = (rng.permutation(n) % 5)[bag]
    if d.chance(0.1):
        names["twin"], truth["twin"] = d.pick("barcode file lims_id ref"), d.ids(n)[bag]
    if d.chance(0.15):
        axes = d.pick([("x", "y"), ("coord_x", "coord_y"), ("centroid_x", "centroid_y")])
        others |= {axis: 224 * rng.integers(50, size=len(bag)) for axis in axes}
    if d.chance(0.1):
        others[d.pick("comment notes")] = rng.choice(["", "", "blurred", "seen twice"], n)[bag]
    if d.chance(0.25):
        covariates[d.pick("age age age_years Alter")] = rng.integers(25, 90, n_subjects)[subject]
    if d.chance(0.15):
        covariates[d.pick("bmi weight dose")] = rng.normal(30, 5, n).round(d.pick([0, 1]))
    if d.chance(0.2):
        values = d.pick([["F", "M"], [0, 1], ["no", "yes"]])
        covariates[d.pick("sex gender smoker")] = d.unrelated(values, y)
    if d.chance(0.15):
        features[d.pick("colour shape kind")] = rng.choice(["a", "bb", "None"], len(bag))
    features |= {name: values[bag] for name, values in covariates.items()}

    described = others | {name: truth[role] for role, name in names.items()}
    lead = [str(name) for name in rng.permutation(list(described))]
    order = d.pick([[*lead, *features]] * 3 + [[*features, *lead]])
    order = rng.permutation(order) if d.chance(0.15) else order
    frame = pd.DataFrame(described | features)[order].rename(columns=d.style)
    frame = frame.sample(frac=1, random_state=rng) if d.chance(0.2) else frame
    separator = d.pick([",", ",", ";", "\t"])
    return Truth(
        frame.to_csv(index=d.chance(0.15), sep=separator),
        is_ordinary,
        {role: d.style(name) for role, name in names.items()},
        truth.loc[frame.index].astype(str),
        [*map(d.style, features)],
        [*map(d.style, covariates)],
    )


def _without_header(d, truth, features):
    order = d.pick("lbx lbx blx bxl xbl xlb iblx")
    truth["instance"] = [f"i{k}" for k in range(len(truth))]
    parts = {"l": ["label"], "b": ["bag"], "i": ["instance"], "x": [*features]}
    order = [name for part in order for name in parts[part]]
    frame = truth.assign(**features)[order]
    frame = frame.sample(frac=1, random_state=d.rng) if d.chance(0.2) else frame
    names = {name: f"column {j + 1}" for j, name in enumerate(order)}
    return Truth(
        frame.to_csv(index=False, header=False),
        False,
        {role: names[role] for role in ("bag", "label")},
        truth.loc[frame.index].astype(str),
        [names[name] for name in features],
        [],
    )
