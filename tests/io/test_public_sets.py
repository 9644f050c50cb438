"""The public data sets read to the figures of their manifest, under any name and in a zip."""

import json

import pytest
from scipy import sparse

from milviz import InputError, read_bags
from milviz.cli.reading import describe
from milviz.data.labels import positive_class
from tests.io.files import said, zipped


def check(bags, entry):
    found = (len(bags), bags.n_instances, bags.n_features, len(describe(bags)["labels"]))
    assert found == tuple(entry[key] for key in ("bags", "instances", "features", "classes"))
    assert bags.instances.sum() == pytest.approx(entry["sum"], abs=1e-4), entry["path"]
    if entry["positive"] is not None:
        assert (bags.labels == positive_class(bags, bags.labels)).sum() == entry["positive"]


def test_every_entry_of_the_manifest(real_data):
    for entry in json.loads((real_data / "manifest.json").read_text()):
        path = real_data / entry["path"]
        if entry["expect"] == "refuse":
            with pytest.raises(InputError, match="custom MATLAB class"):
                read_bags(path)
            continue
        check(bags := read_bags(path), entry)
        alarms = [note for note in bags.notes if "a feature" in note]
        assert len(alarms) == (entry["path"] == "mat/musk1_cells.mat"), entry["path"]
        parts = sorted(path.iterdir(), reverse=True) if path.is_dir() else [path]
        renamed = {f"part{i}": part.read_bytes() for i, part in enumerate(parts)}
        check(read_bags({"set": zipped(renamed)} if path.is_dir() else renamed), entry)


def test_the_quirks_are_handled(real_data):
    assert sparse.issparse(read_bags(real_data / "mill/sparse_trec1.data").instances)
    assert said(read_bags(real_data / "mat/musk1_cells.mat"), "copy of the bag's label")
    assert said(read_bags(real_data / "arff/suramin.arff"), "drug1=pos")
    news = read_bags(real_data / "zhou/rec_sport_hockey.txt")
    assert (news.bag_max(news.instance_labels) == news.labels).all()
    assert read_bags(real_data / "c45/musk1.data").instance_ids[0] == "188_1+1"


def test_musk_without_its_labels_reads_alone_and_like_the_training_file(real_data):
    train = read_bags(real_data / "csv/musk1.csv")
    lines = (real_data / "csv/musk1.csv").read_bytes().splitlines(keepends=True)
    for start in (1, 2):  # the label left blank, and left out
        for like in (None, train):
            test = read_bags({"test": b"".join(line[start:] for line in lines)}, like=like)
            assert test.labels is None
            assert (test.instances == train.instances).all()
