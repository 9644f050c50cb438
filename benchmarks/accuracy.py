"""Print the accuracy tables of the docs, as Markdown.

python -m benchmarks.accuracy [SECTION ...]
"""

import argparse
import sys
from importlib import import_module

SECTIONS = {
    "graphs": ("graph_accuracy", "The graph methods, cross-validated"),
    "miki": ("miki_accuracy", "MIKI against known keys"),
    "shift": ("shift_accuracy", "Every method under shift"),
    "real": ("real_shift", "Real shifts"),
    "held-out": ("held_out", "Data that no default was chosen on"),
    "balance": ("class_balance", "Another class balance in test"),
    "departures": ("departures", "What each departure from the paper is worth"),
    "seeds": ("miki_seeds", "MIKI under other seeds"),
    "honesty": ("miki_honesty", "Noise"),
    "detection": ("shift_detection", "Detecting a shift"),
    "assumption": ("unit_tests", "The multi-instance assumption"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown := [name for name in names if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    del sys.argv[1:]  # each section reads arguments of its own
    for name in names:
        module, title = SECTIONS[name]
        print(f"## {title}\n", flush=True)
        import_module(f"benchmarks.{module}").main()
        print()


if __name__ == "__main__":
    main()
