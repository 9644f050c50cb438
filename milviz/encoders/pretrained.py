"""The pretrained models: what they need, whether they are on disk, and how they get there."""

import errno
import hashlib
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from milviz._utils.errors import InputError
from milviz._utils.places import cause_of
from milviz._utils.progress import Progress
from milviz.data.originals import Encoder
from milviz.io.limits import megabytes

_ONLY_SAFE = "Weights in .bin, .pt or .pth files can run code, so save them as safetensors"


@dataclass(frozen=True)
class Model:
    """``files`` has each file's SHA-256, and begins with the weights. ``size`` is in bytes."""

    name: str
    repository: str
    revision: str
    files: dict[str, str]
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
        return self.is_installed and bool(self.repository) and all(map(self._cached, self.files))

    def _cached(self, name: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self.repository, name, revision=self.revision)
        return Path(path) if isinstance(path, str) else None

    def checksum(self, folder: str | None) -> str:
        """Of the weights that would be used."""
        if not self.is_installed:
            raise InputError(self.how_to_install)
        if folder is None and not self.repository:
            raise InputError(
                "Choose the folder that holds the model (model_folder=, --model-folder)."
            )
        if folder is None:
            return next(iter(self.files.values()))
        if absent := [name for name in self.files if not Path(folder, name).is_file()]:
            wanted = f"It should be a copy of {self.repository}" if self.repository else _ONLY_SAFE
            raise InputError(
                f"The folder {folder!r} lacks {' and '.join(absent)}. {wanted} "
                "(model_folder=, --model-folder)."
            )
        return _sha256(Path(folder, next(iter(self.files))))

    def folder(self, encoder: Encoder, may_download: bool, progress: Progress) -> Path:
        """Each file is checked at each use, and a damaged one is downloaded again."""
        if encoder.model_folder is not None:
            return Path(encoder.model_folder)
        for name, checksum in self.files.items():
            path = self._cached(name)
            if path is None or _sha256(path) != checksum:
                path = self._downloaded(name, path is not None, may_download, progress)
                if _sha256(path) != checksum:
                    raise InputError(
                        f"The download of {name} is not the known one from {self.repository}: its "
                        "SHA-256 differs, so it was not used."
                    )
            top = path.parents[name.count("/")]
        return top

    def _downloaded(self, name: str, is_damaged: bool, is_named: bool, progress: Progress) -> Path:
        from huggingface_hub import constants, hf_hub_download

        if not is_named:
            raise InputError(
                f"The training bags were encoded by {self.name}, which is "
                f"{'damaged' if is_damaged else 'not'} on this computer. "
                f"Name that encoder to download {self.download} (encoder=, --encoder)."
            )
        said = f"Downloading {self.download}"
        print(f"{said}: {name}. Your data stays on this computer.", file=sys.stderr)
        progress(0, said)
        try:
            return Path(
                hf_hub_download(
                    self.repository, name, revision=self.revision, force_download=is_damaged
                )
            )
        except Exception as error:  # the client raises its HTTP library's errors too
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(
                    f"{constants.HF_HUB_CACHE} cannot be written: {cause_of(error)}."
                ) from None
            raise InputError(
                f"{self.repository} could not be downloaded ({type(error).__name__}). Check "
                "the connection, or choose a folder that holds a copy of the model "
                "(model_folder=, --model-folder)."
            ) from error


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


MODELS = {
    "minilm": Model(
        name="minilm",
        repository="Xenova/all-MiniLM-L6-v2",
        revision="751bff37182d3f1213fa05d7196b954e230abad9",
        files={
            "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        },
        size=91_099_267,
        extra="text",
        modules=("onnxruntime", "tokenizers", "huggingface_hub"),
    ),
    "multilingual": Model(
        name="multilingual",
        repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        files={
            "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            "config.json": "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        },
        size=479_723_763,
        extra="text",
        modules=("safetensors", "tokenizers", "huggingface_hub"),
    ),
    "dinov2": Model(
        name="dinov2",
        repository="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        files={
            "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
        },
        size=88_250_507,
        extra="vision",
        modules=("torch", "transformers", "huggingface_hub"),
    ),
    "model": Model(  # any that the user has in a folder
        name="model",
        repository="",
        revision="",
        files={"model.safetensors": "", "config.json": ""},
        size=0,
        extra="vision",
        modules=("torch", "transformers"),
    ),
}
