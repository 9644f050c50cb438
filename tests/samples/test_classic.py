"""The classic sets, with a stand-in for pip: nothing here uses the network."""

import hashlib
import sys

import pytest

from milviz import InputError
from milviz.samples import classic
from tests.io.files import assert_known, lines, zipped
from tests.ui.panels import open_panel

WHEEL = zipped(
    {
        "mil/__init__.py": "raise SystemExit",
        "mil/data/datasets/csv/musk1.csv": lines("{label},{bag},{x}"),
    }
)
COPY = """
import shutil, sys
assert "--only-binary=:all:" in sys.argv
shutil.copy(sys.argv[1], sys.argv[-1])
"""


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Where the stand-in finds the wheel. While no file is there, the computer is offline."""
    path = tmp_path / classic.WHEEL
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(classic, "_pip", lambda: [sys.executable, "-c", COPY, str(path)])
    monkeypatch.setattr(classic, "SHA256", hashlib.sha256(WHEEL).hexdigest())
    return path


def test_a_set_is_downloaded_once(index):
    index.write_bytes(WHEEL)
    assert_known(classic.load_classic("musk1"))
    index.unlink()
    assert_known(classic.load_classic("musk1"))
    assert "mil" not in sys.modules


def test_a_wheel_with_another_hash_is_neither_used_nor_kept(index):
    index.write_bytes(WHEEL + b" ")
    with pytest.raises(InputError, match="SHA-256 differs"):
        classic.load_classic("musk1")
    assert not classic.cache_path().exists()


def test_a_damaged_cache_is_replaced(index):
    index.write_bytes(WHEEL)
    classic.cache_path().parent.mkdir(parents=True)
    classic.cache_path().write_bytes(WHEEL[:50])
    assert_known(classic.load_classic("musk1"))
    assert classic.cache_path().read_bytes() == WHEEL


def test_the_page_says_when_it_is_offline_and_credits_the_makers(index):
    app = open_panel("classic_panel")
    app.button("classic-musk1").click().run()
    assert "offline" in app.error[0].value and app.session_state["workspace"].dataset.sample
    index.write_bytes(WHEEL)
    app.button("classic-musk1").click().run()
    dataset = app.session_state["workspace"].dataset
    assert not app.error and dataset.name == "Musk1" and "Dietterich" in dataset.description
