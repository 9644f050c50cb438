"""Reading and writing bags."""

from milviz._utils.lazy import lazy_names

_HOMES = {
    "read_bags": "reading",
    "read_table": "reading",
    "write_bags": "writing",
    "bags_to_csv": "writing",
    "safe_csv": "spreadsheet",
    "shared_bag_notes": "traps",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
