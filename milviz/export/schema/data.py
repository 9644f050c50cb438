"""Bags, and what their columns mean."""

from milviz.data.bags import Bags
from milviz.data.lazy_rows import LazyRows
from milviz.data.originals import Document, Encoder, Photograph
from milviz.data.pieces import Location, Piece
from milviz.data.schema import Schema
from milviz.data.text_model import TextModel
from milviz.export.references import SmallRows
from milviz.export.schema.parts import Saved
from milviz.io.roles import FileBags, Origin

_BAGS = (
    "instances offsets ids schema labels groups is_test instance_ids instance_labels texts "
    "pictures coordinates columns notes"
)
_ADDED_TO_BAGS: dict[str, object] = {"sites": None, "originals": {}}

TYPES = {
    "Bags": Saved(Bags, _BAGS, _ADDED_TO_BAGS, unsaved="locations"),
    "FileBags": Saved(FileBags, f"{_BAGS} origin", _ADDED_TO_BAGS, unsaved="locations"),
    "LazyRows": Saved(LazyRows, "pieces width"),
    "SmallRows": Saved(SmallRows, "pieces width"),
    "Piece": Saved(
        Piece,
        "shape dtype checksum n_missing n_infinite shortlist values location columns",
        unsaved="checked_states",
    ),
    "Location": Saved(Location, "path kind name is_open"),
    "Origin": Saved(Origin, "layout has_header n_columns roles"),
    "Schema": Saved(
        Schema, "n_features names categories text_model image_shape", {"encoder": None}
    ),
    "Encoder": Saved(Encoder, "name weights patch_size overlap levels model_folder"),
    "Photograph": Saved(Photograph, "size patch picture mask", {"in_microns": False}),
    "Document": Saved(Document, "text spans"),
    "TextModel": Saved(TextModel, "words idf components"),
}
