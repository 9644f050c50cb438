"""The feature cache trusts nothing that it finds on disk."""

import errno
import sqlite3

import diskcache
import numpy as np
import pytest

from milviz import InputError, read_images
from tests.encoders.raw import noise, saved

FILES = {"small.png": saved(noise(0)), "large.png": saved(noise(1, 448, 448))}
LOADED = []


def note_loading():
    LOADED.append("a pickle")


class Pickled:
    def __reduce__(self):
        return note_loading, ()


def with_pickles(folder):
    with diskcache.Cache(folder) as cache:
        for key in list(cache):
            cache[key] = Pickled()


def with_other_numbers(folder):
    with diskcache.Cache(folder) as cache:
        for key in list(cache):
            cache[key] = cache[key][:-4] + b"\x01\x02\x03\x04"


def with_a_short_file(folder):
    (path,) = folder.rglob("*.val")
    path.write_bytes(path.read_bytes()[:1001])


def with_a_broken_index(folder):
    (folder / "cache.db").write_bytes(b"broken" * 1000)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MILVIZ_FEATURE_CACHE", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    "damage", [with_pickles, with_other_numbers, with_a_short_file, with_a_broken_index]
)
def test_a_damaged_entry_is_computed_again_and_kept(folder, damage, monkeypatch):
    right = read_images(FILES, patch_size=28).instances
    damage(folder)
    assert np.array_equal(read_images(FILES, patch_size=28).instances, right) and not LOADED
    monkeypatch.setattr("milviz.encoders.texture.texture", None)
    assert np.array_equal(read_images(FILES, patch_size=28).instances, right)


@pytest.mark.parametrize(
    "error", [OSError(errno.ENOSPC, ""), sqlite3.OperationalError("database or disk is full")]
)
def test_a_full_disk_is_named(folder, error, monkeypatch):
    def full(*_):
        raise error

    monkeypatch.setattr(diskcache.Cache, "__setitem__", full)
    with pytest.raises(InputError, match=f"{folder} cannot be written: .*disk is full"):
        read_images(FILES)
