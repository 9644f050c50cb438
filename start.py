"""Set up a private environment in `.venv`, then open the explorer or run the tests.

python3 start.py [FILE [TEST_FILE]]
python3 start.py test [pytest's arguments]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Only when the lists of packages have changed."""
    lists = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    stamp = ENVIRONMENT / f"installed{extras}-{hashlib.sha256(lists).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv, which takes a few minutes the first time.", flush=True)
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # An Intel Mac has wheels only for earlier releases of some packages, and cannot build them.
    if subprocess.call([*pip, "--prefer-binary", "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("The packages could not be installed; pip says why above.")
    stamp.touch()


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("milviz needs Python 3.11 or newer.")
    if words[:1] == ["test"]:
        install("[dev]")
        return subprocess.call([str(PYTHON), "-m", "pytest", *words[1:]], cwd=ROOT)
    install("[slides]")
    return subprocess.call([str(PYTHON), "-m", "milviz", *words])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
