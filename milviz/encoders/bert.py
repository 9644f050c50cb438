"""BERT's forward pass in NumPy, so that weights in safetensors need no PyTorch."""

import json
from pathlib import Path

import numpy as np
from scipy.special import ndtr, softmax

from milviz._utils.arrays import Array


class Bert:
    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file

        self.config = json.loads((folder / "config.json").read_bytes())
        self.weights = load_file(folder / "model.safetensors")

    def __call__(self, ids: Array, is_token: Array) -> Array:
        """(sentences, tokens, features), from the tokens' ids and where they are no padding."""
        states = self._normalised(
            self.weights["embeddings.word_embeddings.weight"][ids]
            + self.weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
            + self.weights["embeddings.token_type_embeddings.weight"][0],
            "embeddings",
        )
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attended(states, is_token, f"{layer}.attention.self")
            states += self._dense(attended, f"{layer}.attention.output.dense")
            states = self._normalised(states, f"{layer}.attention.output")
            wide = self._dense(states, f"{layer}.intermediate.dense")
            states += self._dense(wide * ndtr(wide), f"{layer}.output.dense")  # GELU
            states = self._normalised(states, f"{layer}.output")
        return states

    def _attended(self, states: Array, is_token: Array, name: str) -> Array:
        by_head = *is_token.shape, self.config["num_attention_heads"], -1
        queries, keys, values = (
            self._dense(states, f"{name}.{part}").reshape(by_head).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = queries @ keys.swapaxes(2, 3) / keys.shape[-1] ** 0.5
        shares = softmax(np.where(is_token[:, None, None], scores, -np.inf), axis=-1)
        return (shares @ values).swapaxes(1, 2).reshape(states.shape)

    def _dense(self, states: Array, name: str) -> Array:
        rows = states.reshape(-1, states.shape[-1])  # one large product is quicker than many
        rows = rows @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]
        return rows.reshape(*states.shape[:-1], -1)

    def _normalised(self, states: Array, name: str) -> Array:
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + self.config["layer_norm_eps"])
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return (states - states.mean(axis=-1, keepdims=True)) / spread * scale + shift
