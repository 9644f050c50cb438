"""Reading and writing bags."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "reading": ["read_bags", "read_table"],
        "writing": ["write_bags", "bags_to_csv"],
        "spreadsheet": ["safe_csv"],
    },
)
