"""The pretrained models: what they need, whether they are on disk, and how they get there."""

import hashlib
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress
from milviz.data.originals import Encoder
from milviz.io.limits import megabytes


@dataclass(frozen=True)
class Model:
    """``files`` begins with the weights, whose SHA-256 is ``weights``. ``size`` is in bytes."""

    name: str
    repository: str
    revision: str
    files: tuple[str, ...]
    weights: str
    size: int
    extra: str
    modules: tuple[str, ...]

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.modules))

    @property
    def how_to_install(self) -> str:
        return (
            f"The encoder {self.name} needs the extra '{self.extra}'. In the folder of milviz, "
            f'with its environment active, run: pip install ".[{self.extra}]"'
        )

    @property
    def download(self) -> str:
        return f"{self.repository} ({megabytes(self.size)}) from Hugging Face"

    @property
    def is_on_disk(self) -> bool:
        """Found without the network."""
        return self.is_installed and self._downloaded() is not None

    def _downloaded(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        paths = [
            try_to_load_from_cache(self.repository, name, revision=self.revision)
            for name in self.files
        ]
        return self._top(str(paths[0])) if all(isinstance(p, str) for p in paths) else None

    def _top(self, weights: str) -> Path:
        return Path(weights).parents[self.files[0].count("/")]

    def checksum(self, folder: str | None) -> str:
        """Of the weights that would be used."""
        if not self.is_installed:
            raise InputError(self.how_to_install)
        if folder is None:
            return self.weights
        if absent := [name for name in self.files if not Path(folder, name).is_file()]:
            raise InputError(
                f"The folder {folder!r} lacks {' and '.join(absent)}. It should be a copy of "
                f"{self.repository} (model_folder=, --model-folder)."
            )
        with Path(folder, self.files[0]).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def folder(self, encoder: Encoder, may_download: bool, progress: Progress) -> Path:
        from huggingface_hub import hf_hub_download

        if encoder.model_folder is not None:
            return Path(encoder.model_folder)
        if (found := self._downloaded()) is not None:
            return found
        if not may_download:
            raise InputError(
                f"The training bags were encoded by {self.name}, which is not on this computer. "
                f"Name that encoder to download {self.download} (encoder=, --encoder)."
            )
        said = f"Downloading {self.download}"
        print(f"{said}. Your data stays on this computer.", file=sys.stderr)
        paths = []
        for name in self.files:
            progress(0, said)
            try:
                paths.append(hf_hub_download(self.repository, name, revision=self.revision))
            except Exception as error:  # the client raises its HTTP library's errors too
                raise InputError(
                    f"{self.repository} could not be downloaded ({type(error).__name__}). Check "
                    "the connection, or choose a folder that holds a copy of the model "
                    "(model_folder=, --model-folder)."
                ) from error
        return self._top(paths[0])


MODELS = {
    "minilm": Model(
        name="minilm",
        repository="Xenova/all-MiniLM-L6-v2",
        revision="751bff37182d3f1213fa05d7196b954e230abad9",
        files=("onnx/model.onnx", "tokenizer.json"),
        weights="759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
        size=91_099_267,
        extra="text",
        modules=("onnxruntime", "tokenizers", "huggingface_hub"),
    ),
    "dinov2": Model(
        name="dinov2",
        repository="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        files=("model.safetensors", "config.json"),
        weights="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        size=88_250_507,
        extra="vision",
        modules=("torch", "transformers", "huggingface_hub"),
    ),
}
