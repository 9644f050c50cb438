"""Sentences as unit vectors: the mean of a MiniLM's token vectors."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import listing
from milviz._utils.memory import require_memory
from milviz._utils.progress import Progress
from milviz._utils.words import clipped, counted
from milviz.data.originals import Encoder
from milviz.encoders.bert import Bert
from milviz.encoders.cache import feature_cache
from milviz.encoders.pretrained import MODELS
from milviz.io.files import blamed_on

BATCH = 32
MAX_TOKENS = {"minilm": 256, "multilingual": 128}  # of a sentence, as each model's makers set it


def sentence_vectors(
    sentences: Array, encoder: Encoder, may_download: bool, progress: Progress, notes: list[str]
) -> Array:
    said = f"Encoding {counted(len(sentences), 'sentence')}"
    require_memory(len(sentences) * 384 * 16, said, "Read fewer documents at once.")
    with feature_cache(encoder) as cache:
        keys = {sentence: cache.key(sentence.encode()) for sentence in sentences}
        # An entry is a vector and then its number of tokens, so that the note needs no model.
        entries: dict[str, Any] = {sentence: cache.get(key) for sentence, key in keys.items()}
        absent = sorted((sentence for sentence in keys if entries[sentence] is None), key=len)
        if absent:
            folder = MODELS[encoder.name].folder(encoder, may_download, progress)
            with blamed_on(f"The model in {folder}"):
                model = MiniLM(folder, encoder.name)
        for start in range(0, len(absent), BATCH):
            progress(start / len(absent), said)
            batch = absent[start : start + BATCH]
            entries.update(zip(batch, np.column_stack(model(batch)), strict=True))
            cache.put({keys[sentence]: entries[sentence] for sentence in batch})
    rows, most = np.array([entries[each] for each in sentences], "f4"), MAX_TOKENS[encoder.name]
    if cut := [clipped(sentence, 30) for sentence in sentences[rows[:, -1] > most]]:
        notes.append(
            f"The encoder reads {most} tokens (words or parts of words) at most, so it missed the "
            f"end of {counted(len(cut), 'sentence')}: {listing(cut, 2)}."
        )
    return rows[:, :-1]


class MiniLM:
    def __init__(self, folder: Path, name: str = "minilm") -> None:
        from tokenizers import Tokenizer

        described = json.loads((folder / "tokenizer.json").read_text("utf-8"))
        described |= {"padding": None, "truncation": None}
        tokenizer: Any = Tokenizer.from_str(json.dumps(described))
        # From 1.0 a tokenizer is compiled before use. The extra `vision` installs an older one.
        self.tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        self.network = _Onnx(folder) if name == "minilm" else Bert(folder)
        self.max_tokens = MAX_TOKENS[name]

    def __call__(self, sentences: list[str]) -> tuple[Array, Array]:
        """The vectors, and how many tokens each sentence had before it was cut.

        Quickest for sentences of about one length, since each is padded to the longest.
        """
        tokens = [self.tokenizer.encode(sentence).ids for sentence in sentences]
        lengths = np.array([len(each) for each in tokens])
        is_token = np.arange(min(lengths.max(), self.max_tokens)) < lengths[:, None]
        ids = np.zeros(is_token.shape, np.int64)
        ids[is_token] = [i for *start, end in tokens for i in (*start[: self.max_tokens - 1], end)]
        sums = np.einsum("st,stf->sf", is_token.astype("f4"), self.network(ids, is_token))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True), lengths


class _Onnx:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read at the import
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # where the user's program had imported it
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # spares the CPU
        self.session = onnxruntime.InferenceSession(
            folder / "onnx" / "model.onnx", options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, ids: Array, is_token: Array) -> Array:
        mask = is_token.astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        return self.session.run(None, inputs)[0]
