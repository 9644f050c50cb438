"""The public data sets that the benchmarks read; docs/benchmarks.md gives their layout."""

import os
from pathlib import Path

import milviz
from milviz.data.bags import Bags

DATA = Path(os.environ.get("MILVIZ_DATA", Path(__file__).parents[2] / "shared" / "data"))
CLASSIC = {
    "Musk1": "csv/musk1.csv",
    "Musk2": "csv/musk2.csv",
    "Elephant": "csv/elephant.csv",
    "Fox": "mat/fox_100x100_matlab.mat",
    "Tiger": "mat/tiger_prtools.mat",
}
NEWSGROUPS = {
    "alt.atheism": "csv/news_alt_atheism.csv",
    "comp.graphics": "csv/news_comp_graphics.csv",
    "rec.sport.hockey": "zhou/rec_sport_hockey.txt",
    "sci.med": "csv/news_sci_med.csv",
}
HELD_OUT = {  # never choose a default on these
    "Corel": "mat/corel_imagefeatures.mat",
    "Mutagenesis": "arff/mutagenesis-atoms.arff",
    "TREC 1": "mill/sparse_trec1.data",
}


def load(name: str) -> Bags:
    return milviz.read_bags(DATA / (CLASSIC | NEWSGROUPS | HELD_OUT)[name])
