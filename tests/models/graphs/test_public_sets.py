"""One pass over small public sets. `benchmarks.graph_accuracy` measures all nine, repeatedly."""

from milviz import MIGraph, miGraph, read_bags
from milviz.analysis.structure import compare_structure


def test_defaults_classify_raw_musk1(real_data):
    result = compare_structure({"miGraph": miGraph()}, read_bags(real_data / "csv/musk1.csv"))
    assert result.accuracies["miGraph"] >= 0.8


def test_the_edge_term_finishes_on_a_newsgroup_and_does_not_drown_it(real_data):
    bags = read_bags(real_data / "zhou/rec_sport_hockey.txt")
    assert MIGraph().fit(bags[::2]).score(bags[1::2], bags.labels[1::2]) >= 0.75
