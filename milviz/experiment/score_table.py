"""The user's own model, as a table of bag scores or instance scores."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice, listing
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.data.labels import class_names
from milviz.io import read_table
from milviz.io.column import Column
from milviz.io.finding import owners_of
from milviz.io.roles import ID_NAMES, INDEX_NAME, NAMES, name_key, origin_of, suggested_role

_HEADERS = {
    "score": ("score", "probability", "prob", "proba", "positiveness", "logit", "margin"),
    "attention": ("attention", "attn", "attentionscore", "attentionweight"),
    "instance": ("instance", "instanceid"),
    "side": ("side",),
}
_TRUTH = ("label", "label-like", "instance_label")  # roles that a column's name may suggest


@dataclass(frozen=True, eq=False)
class Matched:
    """In the order of the bags, and of their instances. A score above ``threshold`` is positive."""

    description: str
    scores: Array
    threshold: float
    instance_scores: Array | None
    has_attention: bool

    @property
    def positiveness(self) -> Array | None:
        if self.has_attention or self.instance_scores is None:
            return self.instance_scores
        return np.tanh(log_odds(self.instance_scores, self.threshold) / 2)

    @property
    def log_odds(self) -> Array:
        """The instances' scores tell the kind of number too, so that both are read alike."""
        if self.has_attention or self.instance_scores is None:
            return log_odds(self.scores, self.threshold)
        both = np.append(self.scores, self.instance_scores)
        return log_odds(both, self.threshold)[: len(self.scores)]


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """A file of scores, with the columns that its headers name."""

    name: str
    table: pd.DataFrame
    columns: dict[str, str]

    @classmethod
    def read(cls, name: str, data: bytes) -> "ScoreTable":
        table = read_table(name, data)
        plain = {name_key(header): header for header in table.columns}
        columns = {
            role: plain[spelt[0]]
            for role, spellings in _HEADERS.items()
            if (spelt := [spelling for spelling in spellings if spelling in plain])
        }
        return cls(name, table, columns)

    def id_column(self, test: Bags, chosen: str | None = None) -> str:
        """The column that names the bags: by its name, or else by its values.

        Row numbers can equal numbered bags by chance, so any other column of ids comes first.
        """
        if chosen is not None:
            check_choice("The column of ids", chosen, list(self.table.columns))
            return chosen
        own = [name_key(name) for _, name, role in origin_of(test).roles if role == "bag"]
        free = [name for name in self.table.columns if name not in self.columns.values()]
        free = [name for name in free if suggested_role(name) not in _TRUTH] or [
            self.table.columns[0]
        ]
        owners = {name: owners_of(self.table[name].to_numpy(object), test.ids) for name in free}
        counts = {name: len({i for i in owners[name] if i >= 0}) for name in free}

        def doubt(name: str) -> tuple[bool, ...]:
            key, cells = name_key(name), Column(self.table[name].to_numpy(object))
            is_count = (np.diff(cells.numbers()) == 1).all() and cells.values[0] in ("0", "1")
            is_named = key in (*own, *NAMES["bag"]) and not INDEX_NAME.fullmatch(name)
            is_hinted = suggested_role(name) == "bag-like" and key not in NAMES["group"]
            is_index = bool(is_count and (INDEX_NAME.fullmatch(name) or key == "x"))
            is_idle = not counts[name] and not (is_hinted or key in ID_NAMES)
            return (
                not is_named,
                is_idle,
                is_index,
                not is_hinted,
                counts[name] < len(test),
                is_count,
            )

        best = min(free, key=doubt)
        rivals = [name for name in free if doubt(name) == doubt(best) and counts[name] == len(test)]
        if any((owners[name] != owners[best]).any() for name in rivals):
            raise InputError(
                f"Which column names the bags? It may be {listing(rivals)} "
                "(id_column=, --id-column)."
            )
        return best

    def candidates(self, id_column: str) -> list[str]:
        """The columns that could hold scores. True labels would pass for a perfect model."""
        taken = [id_column, *(header for role, header in self.columns.items() if role != "score")]
        free = [h for h in self.table.columns if h not in taken and not INDEX_NAME.fullmatch(h)]
        return [header for header in free if suggested_role(header) not in _TRUTH]

    def likely_column(self, id_column: str) -> str | None:
        candidates = self.candidates(id_column)
        return self.columns.get("score", candidates[0] if len(candidates) == 1 else None)

    def matched(
        self,
        test: Bags,
        column: str | None = None,
        threshold: float | None = None,
        id_column: str | None = None,
    ) -> Matched:
        """Match the rows to the test bags by id. Rows of other bags are passed over.

        With a row for each instance, a bag takes its top score. Where there is attention too, an
        instance has its bag's probability times its share of the bag's top attention, and that is
        given on the scale of positiveness.
        """
        try:
            ids = self.id_column(test, id_column)
            column = self._checked(column or self.likely_column(ids), self.candidates(ids))
            named = self.columns | {"bag": ids, "score": column}
            rows = pd.DataFrame({role: self.table[header] for role, header in named.items()})
            rows = _test_rows(rows, test, ids)
            bag_of_row, values = rows["bag"].map(test.position_of).to_numpy(int), _numbers(rows)
            is_per_instance = len(rows) > len(test) or "instance" in rows
            if is_per_instance:
                _check_instances(rows, bag_of_row, test)
            if name_key(column) not in _HEADERS["score"] and _are_labels(values, bag_of_row, test):
                raise InputError(
                    f"Column {column!r} repeats the bags' true labels. If it does hold your "
                    "model's scores, name it 'score'."
                )
            threshold = _usual_threshold(values) if threshold is None else threshold
            if not np.isfinite(threshold):
                raise InputError("The threshold must be a number (threshold=, --threshold).")
            attention = _attention(rows, bag_of_row, test) if "attention" in rows else None
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        scores = np.full(len(test), -np.inf)
        np.maximum.at(scores, bag_of_row, values)
        source = "Each bag's top instance score" if is_per_instance else "Bag scores"
        source = source if attention is None else "Bag scores, with their instances' attention,"
        description = (
            f"{source} from column {column!r} of {self.name}, matched to the bags by column "
            f"{ids!r}. They run from {scores.min():.3g} to "
            f"{scores.max():.3g}, and those above {threshold:g} are positive: "
            f"{(scores > threshold).sum():,} of {len(test):,}."
        )
        by_instance = _in_order(rows, bag_of_row, values, test) if is_per_instance else None
        if attention is not None:
            by_instance = (
                2 * expit(log_odds(scores, threshold))[test.bag_of_instance] * attention - 1
            )
        return Matched(description, scores, threshold, by_instance, attention is not None)

    def matched_classes(
        self,
        test: Bags,
        classes: list[Any],
        column: str | None,
        threshold: float | None,
        id_column: str | None,
    ) -> tuple[Matched, list[Matched]]:
        """From a column for each class: their (bags, classes) probabilities, and each column."""
        if column is not None or threshold is not None:
            raise InputError(
                "One column of scores, or a threshold, needs a positive class (positive=)."
            )
        columns = [self._column_of(name, classes) for name in classes]
        ids = id_column or replace(self, table=self.table.drop(columns=columns)).id_column(test)
        values = np.array([self.matched(test, column, 0, ids).scores for column in columns]).T
        are_shares = values.min() >= 0 and values.sum(axis=1).min() > 0
        threshold = (0.5 if values.max() <= 1 else 50) if are_shares else 0
        scores = values / values.sum(axis=1)[:, None] if are_shares else softmax(values, axis=1)
        description = (
            f"Scores from the columns {listing(columns)} of {self.name}, matched to the bags by "
            f"column {ids!r}. A bag is given the class with the highest."
        )
        each = [self.matched(test, column, threshold, ids) for column in columns]
        return Matched(description, scores, 0.5, None, False), each

    def _column_of(self, name: Any, classes: list[Any]) -> str:
        """The one with the class's name, alone or beside a word such as "score"."""
        word, own = f"(?:{'|'.join(_HEADERS['score'])}|p|class)", re.escape(str(name).strip())
        own = re.sub(r"\\ |_", "[ _]", own)
        spellings = rf"(?:{word}[ _.:(]*){{1,2}}{own}\)?|{own}(?:[ _.]+{word})?"
        found = [h for h in self.table.columns if re.fullmatch(spellings, h.strip(), re.I)]
        found = [h for h in found if h == f"score {name}"] or found
        if len(found) != 1:
            raise InputError(
                f"{self.name}: with {len(classes)} classes, each needs one column of scores, and "
                f"{str(name)!r} has {len(found) or 'none'}. Name it {f'score {name}'!r}. For a "
                "model of two classes, choose which are positive (positive=, --positive)."
            )
        return found[0]

    def _checked(self, column: str | None, candidates: list[str]) -> str:
        if not candidates and "attention" in self.columns:
            raise InputError(
                "Attention says nothing across bags. Add a column 'score' with each bag's score."
            )
        if not candidates:
            raise InputError(
                f"The columns are {listing(self.table.columns)}, and none holds scores. Labels are "
                "no scores: give your model's output in a column named 'score'."
            )
        if column not in candidates:
            raise InputError(
                f"Which column holds the scores? It may be {listing(candidates)} "
                "(score_column=, --score-column)."
            )
        return column


def _in_order(rows: pd.DataFrame, bag_of_row: Array, values: Array, test: Bags) -> Array | None:
    """As the test instances stand; None unless the file names them as the bags do."""
    named = dict(zip(zip(bag_of_row, rows.get("instance", []), strict=False), values, strict=False))
    found = [named.get(key) for key in zip(test.bag_of_instance, test.instance_names, strict=True)]
    return None if None in found else np.array(found)


def _usual_threshold(values: Array) -> float:
    """For margins, probabilities and percentages. Scores of any other range need the user's."""
    low, high = values.min(), values.max()
    if low < 0 < high:
        return 0.0
    if low >= 0 and high <= 1:
        return 0.5
    if 0 <= low < 50 < high <= 100:
        return 50.0
    raise InputError(
        f"The scores run from {low:g} to {high:g}, so they are neither probabilities, percentages "
        "nor margins. Give the threshold above which a bag is positive (threshold=, --threshold)."
    )


def _are_labels(values: Array, bag_of_row: Array, test: Bags) -> bool:
    """Whether each class has one value, of its own."""
    pairs = set(zip(class_names(test)[bag_of_row], values, strict=True))
    return 1 < len(pairs) == len(set(values)) == len(set(class_names(test))) < len(test)


def _test_rows(table: pd.DataFrame, test: Bags, id_column: str) -> pd.DataFrame:
    if "side" in table and (table["side"] == "test").any():
        table = table[table["side"] == "test"]  # two files may use the same ids
    owners = owners_of(table["bag"].to_numpy(object), test.ids)
    if len(absent := np.delete(test.ids, owners[owners >= 0])):
        raise InputError(
            f"There is no score for {len(absent):,} of {counted(len(test), 'test bag')}: "
            f"{listing(absent, 3)}. Column {id_column!r} has {listing(table['bag'].unique(), 3)} "
            "(id_column=, --id-column)."
        )
    if "instance" in table:  # a data frame may have saved instance 1 as 1.0
        names = table["instance"]
        whole = names.str.replace(r"\.0+$", "", regex=True)
        table = table.assign(instance=names.where(names.isin(test.instance_names.tolist()), whole))
    return table.assign(bag=test.ids[owners])[owners >= 0]


def _attention(rows: pd.DataFrame, bag_of_row: Array, test: Bags) -> Array:
    """Each instance's, over the highest in its bag. With any below 0, they precede a softmax."""
    found = _in_order(rows, bag_of_row, _numbers(rows, "attention"), test)
    if found is None:
        raise InputError(
            "Attention needs a column 'instance' that names each instance as your data does, or "
            "else by its place in its bag, from 1."
        )
    tops = test.bag_max(found)[test.bag_of_instance]
    return np.exp(found - tops) if found.min() < 0 else found / np.where(tops > 0, tops, 1)


def log_odds(scores: Array, threshold: float) -> Array:
    """Of probabilities, percentages or margins, moved so that the threshold is at 0."""
    whole = 1 if scores.max() <= 1 else 100
    if scores.min() < 0 or scores.max() > whole or not 0 < threshold < whole:
        return scores - threshold
    return logit(np.clip(scores / whole, 1e-15, 1 - 1e-15)) - logit(threshold / whole)


def _numbers(rows: pd.DataFrame, role: str = "score") -> Array:
    values = pd.to_numeric(rows[role].str.removesuffix("%"), errors="coerce").to_numpy(float)
    if not np.isfinite(values).all():
        first = rows.iloc[int(np.isfinite(values).argmin())]
        raise InputError(
            f"The {role} of bag {first['bag']} is {first[role]!r}, which is not a finite number."
        )
    return values


def _check_instances(rows: pd.DataFrame, bag_of_row: Array, test: Bags) -> None:
    counts = np.bincount(bag_of_row, minlength=len(test))
    is_per_bag = "instance" not in rows and (counts == 1).sum() > (counts == test.sizes).sum()
    if is_per_bag or "instance" in rows:
        repeated = rows[rows.duplicated(["bag"] if is_per_bag else ["bag", "instance"])]
        for place, row in repeated.head(1).iterrows():
            what = "" if is_per_bag else f"instance {row['instance']} of "
            raise InputError(
                f"Row {place + 1:,} of the scores repeats {what}bag {row['bag']}. Give it one row."
            )
    if (counts != test.sizes).any():
        bag = int((counts != test.sizes).argmax())
        raise InputError(
            f"The rows of bag {test.ids[bag]} ({counts[bag]:,}) do not match its instances "
            f"({test.sizes[bag]:,}). Give one row for each bag, or one for each instance."
        )
    if "instance" in rows and test.instance_ids is not None:
        listed = set(zip(bag_of_row, rows["instance"], strict=True))
        for bag, instance in zip(test.bag_of_instance, test.instance_ids, strict=True):
            if (bag, instance) not in listed:
                raise InputError(
                    f"There is no score for instance {instance} of bag {test.ids[bag]}."
                )
