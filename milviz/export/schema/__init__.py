"""The saved format: the names of its types and fields, apart from the classes that they fill.

- To rename a class, change its import; to rename an attribute, list it in `Saved.attributes`.
- To add a field, list it in `Saved.added`, with the value that older files get.
- Any other change needs a further step in `MIGRATIONS`, which makes a new format.
"""

from collections.abc import Callable

from milviz.export.schema import data, design, findings, miki
from milviz.export.schema.parts import Record, Saved

_TOPICS = (data, design, miki, findings)
TYPES: dict[str, Saved] = {name: saved for topic in _TOPICS for name, saved in topic.TYPES.items()}

# Step i turns each record of format i + 1 into the next format, after the records that it holds.
MIGRATIONS: list[tuple[Callable[[Record], None], ...]] = [
    (miki.from_format_1, findings.from_format_1),
]
VERSION = len(MIGRATIONS) + 1
