"""What a column can be, the names that suggest it, and the user's own choices."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from milviz.data.bags import Bags
from milviz.io.cell_reading import CellReading

# Each role is also an argument of `read_bags` and a flag.
ROLES = {
    "bag": "the bag's id",
    "label": "the bag's label",
    "classes": "the bag's label, as classes even if they look like measurements",
    "outcome": "the bag's label, as a number to predict",
    "instance": "the instance's id",
    "instance_label": "the instance's label",
    "split": "training or test",
    "group": "a group of bags, such as the patient",
    "site": "where a bag comes from, such as the hospital",
    "numeric": "a numeric feature",
    "categorical": "a categorical feature",
    "text": "text, which becomes features",
    "picture": "a picture's file name",
    "position": "the x or y of an instance in its bag",
    "display": "kept for display only",
    "ignore": "left out",
}
LABEL_ROLES = ("label", "classes", "outcome")  # one column has one of them, and is the label
SINGLE_ROLES = (
    *LABEL_ROLES,
    *("bag", "instance", "instance_label", "split", "group", "site", "text", "picture"),
)
FEATURE_ROLES = ("numeric", "categorical")
FORMAT_OPTIONS = (
    "header",
    "decimal",
    "encoding",
    "sheet",
    "mpp",
    "layer",
    "transform",
    "compensate",
)


def _with_ids(words: str) -> tuple[str, ...]:
    endings = ("", "id", "ids", "name", "no", "nr", "num", "number", "index", "idx", "code")
    return tuple(word + ending for word in words.split() for ending in endings)


_OWNERS = (
    *_with_ids("patient subject case participant donor animal mouse"),
    *("mrn", "pid", "patients", *_with_ids("group"), "groups"),
)
# Names in the form that `name_key` gives, the likeliest first.
NAMES = {
    "bag": ("bags", "idbag", *_with_ids("bag milbag")),
    "bag-like": _with_ids(
        "slide wsi molecule mol compound document doc article image video scan recording biopsy "
        "specimen sample biosample origident"
    )
    + _OWNERS,
    "label": (
        *("baglabel", "baglabels", "bagclass", "label", "labels", "class", "classlabel"),
        *("slidelabel", "target", "targets", "groundtruth", "truelabel", "truth"),
    ),
    "label-like": (
        *("diagnosis", "outcome", "y", "active", "activity", "response", "condition", "disease"),
        *("diseasestate", "status"),
    ),
    "instance": _with_ids("instance inst conformation conformer patch tile"),
    "instance_label": (
        *("instancelabel", "instancelabels", "instlabel", "instanceclass", "patchlabel"),
        *("tilelabel", "iskey", "keyinstance", "instlabels", "patchlabels", "slicelabels", "yinst"),
        "key",
    ),
    "split": ("split", "istest", "istrain", "traintest", "trainortest"),
    "group": _OWNERS,
    "site": _with_ids(
        "site sites hospital centre center medicalcenter medicalcentre clinic institution "
        "institute laboratory lab speaker scanner cohort domain dataprovider batch plate"
    ),
    "text": ("text", "sentence", "paragraph", "passage", "review", "message", "tweet"),
    "display": ("concept", "subconcept", "comment", "comments", "note", "notes", "remarks"),
}
ID_NAMES = ("id", "ids", "name", "names")
FEATURE_NAMES = ("features", "feats", "x", "data", "instances", "embeddings", "bags")
INDEX_NAME = re.compile(r"column 1|unnamed: ?\d+|index|level_0|row|rownames?|#|\.\.\.1", re.I)
FOLD_NAME = re.compile(r"split|(cv|k)?fold\d*")
# These four match a name's words, joined by spaces.
_ID = re.compile(r"(.* )?(id|idx|uid|uuid|barcode)|id .*|file( ?name)?|path|accession")
_CODE = re.compile(r"(.* )?(name|no|nr|num|number|code|index)")
_DATE = re.compile(r"(.* )?(\w*date|datum|fecha|dob|timestamp|datetime)( .*)?|.* (at|on)")
_COVARIATE = re.compile(
    r"(.* )?(sex|gender|age|weight|height|bmi|dose|size|count|days|months|years)( .*)?|n .*"
)
_PLACE = "coords?|coordinate|pos|position|loc|location|tile|patch|pixel|px|centroid|center|centre"
_ACROSS = re.compile(rf"({_PLACE}|)(x|col|column)({_PLACE}|)")
_ROLE_OF_NAME = {name: role for role, names in reversed(NAMES.items()) for name in names}
_TAG = re.compile(rf"(.*?) ?\[({'|'.join(ROLES)}|sparse \d+)\]", re.DOTALL)


@lru_cache(maxsize=2**15)  # every rule asks for every column's
def name_key(name: str) -> str:
    """``Bag ID``, ``bag_id`` and ``bagId`` are one name; so is ``labels.csv: bag id``."""
    name = re.sub(r"^.+\.(csv|tsv|txt|xlsx|parquet): ", "", name) if ": " in name else name
    return re.sub(r"[\s_.\-]+", "", unicodedata.normalize("NFKC", name).casefold())


def name_words(name: str) -> list[str]:
    """``scanDate 2`` has the words ``scan``, ``date`` and ``2``."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def suggested_role(name: str) -> str | None:
    """A key of `NAMES`, or the role in a header's tag."""
    role = split_tag(name)[1] or _ROLE_OF_NAME.get(name_key(name))
    return "label" if role in LABEL_ROLES else role


def names_id(name: str) -> bool:
    is_named = suggested_role(name) in ("bag", "instance")
    return is_named or bool(_ID.fullmatch(" ".join(name_words(name))))


def may_name_id(name: str) -> bool:
    """Also ``cell_no``, though ``copy_number`` shows that the values must bear it out."""
    is_named = names_id(name) or suggested_role(name) == "bag-like"
    return is_named or bool(_CODE.fullmatch(" ".join(name_words(name))))


def names_date(name: str) -> bool:
    return bool(_DATE.fullmatch(" ".join(name_words(name))))


def names_covariate(name: str) -> bool:
    """Something measured of a whole bag, which is no id and seldom what is to be predicted."""
    return bool(_COVARIATE.fullmatch(" ".join(name_words(name))))


def is_plain_name(name: str) -> bool:
    """Whether a header gives no hint that its column is anything but a feature."""
    is_hint = suggested_role(name) is not None and name.lower() != "y"
    is_count = INDEX_NAME.fullmatch(name) or FOLD_NAME.fullmatch(name_key(name))
    return not (is_hint or is_count or may_name_id(name) or names_date(name))


def position_columns(keys: list[str]) -> list[int]:
    """Where x and y, or a grid's column and row, are among more than two names."""
    for match in filter(None, map(_ACROSS.fullmatch, keys if len(keys) > 2 else ())):
        y, z = (match[1] + axis + match[3] for axis in ("y" if match[2] == "x" else "row", "z"))
        if y in keys and z not in keys:
            return [keys.index(match[0]), keys.index(y)]
    return []


def names_features(name: str) -> bool:
    return name_key(name) in FEATURE_NAMES or name_key(name).startswith(("feat", "embed"))


def names_positions(name: str) -> bool:
    return name_key(name) in ("coords", "coordinates", "positions", "xy", "locations")


def split_tag(header: str) -> tuple[str, str | None]:
    """``grade [categorical]`` as a name and the role that the file itself gives it."""
    match = _TAG.fullmatch(header) if header.endswith("]") else None
    return (match[1], match[2]) if match else (header, None)


@dataclass(frozen=True)
class Format:
    """How to read the cells, where a guess would not do.

    ``trained`` and ``trained_features`` are those of the training bags, if they are single cells.
    """

    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    mpp: float | None = None
    layer: str | None = None
    transform: str | None = None
    compensate: bool | None = None
    trained: CellReading | None = None
    trained_features: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any], like: Bags | None = None) -> "Format":
        given: dict[str, Any] = {name: options.get(name) for name in FORMAT_OPTIONS}
        if like is None or (trained := origin_of(like).cell_reading) is None:
            return cls(**given)
        return cls(**given, trained=trained, trained_features=like.feature_names)


class SetAside(NamedTuple):
    """A column that is no feature: ``why`` in a sentence, and the role that puts it back."""

    why: str
    option: str


@dataclass(frozen=True)
class Origin:
    """How a file's columns were read, so that a test file can be read the same way."""

    layout: str = ""
    has_header: bool = False
    n_columns: int = 0
    roles: tuple[tuple[int, str, str], ...] = ()  # position, name, role; numeric ones are omitted
    first_index: int | None = None  # this and the rest are as in `Table`
    is_bag_by_bag: bool = False
    cell_reading: CellReading | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FileBags(Bags):
    """Bags that remember the file they came from."""

    origin: Origin = field(default_factory=Origin)


def origin_of(bags: Bags) -> Origin:
    return bags.origin if isinstance(bags, FileBags) else Origin()
