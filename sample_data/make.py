"""Generate the files in this folder: `python -m sample_data.make`."""

from pathlib import Path

from milviz.data.split import Shift
from milviz.io import bags_to_csv
from milviz.samples import SAMPLES
from milviz.samples.generator import generate

N_BAGS = {"plane": 80, "digits": 60, "sports": 80}


def contents() -> dict[str, bytes]:
    files = {}
    for key, sample in SAMPLES.items():
        if sample.world:
            for side, bags in generate(sample.world, Shift(seed=1), N_BAGS[key]).sides.items():
                files[f"{key}_{side}.csv"] = bags_to_csv(bags)
        elif sample.make_bags and not sample.make_files:
            files[f"{key}.csv"] = bags_to_csv(sample.make_bags())
    return files


if __name__ == "__main__":
    for name, content in contents().items():
        Path(__file__).with_name(name).write_bytes(content)
