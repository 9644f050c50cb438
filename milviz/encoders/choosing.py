"""Which encoder reads some files: the one named, or else that of the training bags."""

from dataclasses import replace
from pathlib import Path

from milviz._utils.errors import InputError, check_choice
from milviz.data.bags import Bags
from milviz.data.originals import Encoder
from milviz.encoders.pretrained import MODELS

# The first of each kind is its default, and needs no download.
ENCODERS = {
    "documents": ("tfidf", "minilm", "multilingual"),
    "images": ("texture", "dinov2"),
    "slides": ("texture", "dinov2", "model"),
}


def kinds_of_encoder(name: str) -> list[str]:
    check_choice(
        "encoder", name, dict.fromkeys(each for names in ENCODERS.values() for each in names)
    )
    return [kind for kind, names in ENCODERS.items() if name in names]


def kind_made_by(encoder: Encoder) -> str:
    return "slides" if encoder.mpp else kinds_of_encoder(encoder.name)[0]


def choose(
    kind: str, name: str | None, model_folder: str | Path | None, like: Bags | None
) -> Encoder:
    if like is not None and not isinstance(like, Bags):
        raise InputError(f"like must be the training Bags, as read_{kind} gave them.")
    theirs = None if like is None else like.schema.encoder
    if like is not None and theirs is None and like.schema.text_model:
        theirs = Encoder("tfidf")  # a table of sentences, read by `read_bags`
    if like is not None and (theirs is None or kind_made_by(theirs) != kind):
        raise InputError(f"The training bags were not made from {kind}, so these cannot be.")
    encoder = theirs or Encoder(ENCODERS[kind][0] if name is None else name)
    check_choice("encoder", encoder.name, ENCODERS[kind])
    if name not in (None, encoder.name):
        raise InputError(f"The training bags were encoded by {encoder.name}, not by {name}.")
    if encoder.name not in MODELS:
        if model_folder is not None:
            raise InputError(
                f"The encoder {encoder.name} has no model, so it takes no folder. Name the "
                "pretrained encoder too (encoder=, --encoder)."
            )
        return encoder
    folder = encoder.model_folder
    if model_folder is not None:
        folder = str(Path(model_folder).expanduser().resolve())
    elif folder is not None and not Path(folder).is_dir():  # a run from another computer
        folder = None
    weights = MODELS[encoder.name].checksum(folder)
    if theirs is not None and weights != theirs.weights:
        raise InputError(
            f"The training bags were encoded by {encoder.name} with other weights. Choose the "
            "folder that holds that model (model_folder=, --model-folder)."
        )
    return replace(encoder, weights=weights, model_folder=folder)
