"""Sentences as unit vectors: the mean of MiniLM's token vectors, through ONNX Runtime."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from milviz._utils.arrays import Array

MAX_TOKENS = 256  # of a sentence; the rest is cut


class MiniLM:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read at the import
        import onnxruntime
        from tokenizers import Tokenizer

        described = json.loads((folder / "tokenizer.json").read_text("utf-8"))
        cut = {"direction": "Right", "strategy": "LongestFirst", "stride": 0}
        described |= {"padding": None, "truncation": cut | {"max_length": MAX_TOKENS}}
        tokenizer: Any = Tokenizer.from_str(json.dumps(described))
        # From 1.0 a tokenizer is compiled before use. The extra `vision` installs an older one.
        self.tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        onnxruntime.disable_telemetry_events()  # where the user's program had imported it
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # spares the CPU
        self.session = onnxruntime.InferenceSession(
            folder / "onnx" / "model.onnx", options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, sentences: list[str]) -> Array:
        """Quickest for sentences of about one length, since each is padded to the longest."""
        tokens = [self.tokenizer.encode(sentence).ids for sentence in sentences]
        lengths = np.array([len(each) for each in tokens])
        mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
        ids = np.zeros_like(mask)
        ids[mask == 1] = np.concatenate(tokens)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = np.einsum("st,stf->sf", mask.astype("f4"), self.session.run(None, inputs)[0])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)
