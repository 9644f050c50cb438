"""What the user loaded and chose, and the split that came of it."""

from milviz.data.split import Shift, Split
from milviz.experiment.design import Dataset, Setup
from milviz.export.schema.parts import Saved

TYPES = {
    "Dataset": Saved(
        Dataset,
        "name bags test description sample notes files reading",
        added={"test_name": "", "test_reading": {}},
    ),
    "Setup": Saved(Setup, "shift own_split positive settings", added={"test_site": None}),
    "Shift": Saved(
        Shift,
        "strength train_mix test_mix test_positive_share drift background train_keys test_keys by "
        "n_concepts test_share seed",
    ),
    "Split": Saved(
        Split,
        "train test concepts train_concepts test_concepts true_weights notes",
        added={"renames": {}},
    ),
}
