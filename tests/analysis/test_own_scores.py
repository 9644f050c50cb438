from dataclasses import replace

import numpy as np
import pytest

from milviz._utils.errors import InputError
from milviz.analysis.own_scores import own_model
from milviz.data.bags import Bags, text_array

TEST = replace(
    Bags.from_arrays([np.zeros((2, 1)), np.zeros((1, 1))], ids=["007", "b"]),
    instance_ids=text_array("xyz"),
)


@pytest.mark.parametrize(
    ("text", "scores", "calls"),
    [
        ("bag,score\nb,0.9\nother,x\n007,0.2\n", [0.2, 0.9], [False, True]),
        ("007,0.2\nb,-3\n", [0.2, -3], [True, False]),
        ("Bag ID;Probability;note\n007;0,6;a\nb;0,1;a\n", [0.6, 0.1], [True, False]),
        ("slide,mine\n007,0.1\nb,0.3\n007,0.8\n", [0.8, 0.3], [True, False]),
        ("bag,instance,score\n007,y,2\n007,x,-1\nb,z,-2\n", [2, -2], [True, False]),
        ("side,bag,score\ntraining,b,1\ntest,b,0\ntest,007,1\n", [1, 0], [True, False]),
    ],
)
def test_rows_are_matched_by_id(text, scores, calls):
    method = own_model("mine.csv", text.encode(), TEST)
    assert (method.scores.tolist(), method.calls.tolist()) == (scores, calls)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bag,score\n7,0.1\nb,0.2\n", "no score for 1 of the 2 test bags: '007'. The file's ids"),
        ("bag,score\n007,high\nb,0.2\n", "bag 007 is 'high'"),
        ("bag,score\n007,0.1\nb,inf\n", "bag b is 'inf'"),
        ("bag,score\n007,0.1\nb,\n", "bag b is ''"),
        ("bag,score\n007,0.1\nb,0.2\nb,0.3\n", r"bag 007 \(1\) do not match its instances \(2\)"),
        ("bag,instance,score\n007,x,1\n007,x,1\nb,z,1\n", "instance y of bag 007"),
        ("bag,one,two\n007,1,2\nb,1,2\n", "scores 'score'"),
        ("", "empty"),
    ],
)
def test_bad_files_name_the_cause(text, cause):
    with pytest.raises(InputError, match=f"mine.csv.*{cause}"):
        own_model("mine.csv", text.encode(), TEST)
