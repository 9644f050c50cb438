"""Where the key candidates lie on a map."""

from dataclasses import replace

import numpy as np

from milviz.analysis.projection import Projection, project
from milviz.analysis.shift.detection import Keys, ShiftTest
from milviz.data.bags import Bags
from milviz.data.features import FeatureSpace
from milviz.data.split import Split


def project_candidates(result: ShiftTest, split: Split, scaling: str = "auto") -> Projection:
    """A map of the candidates alone, since the background's directions can pile all keys up.

    Other instances are NaN. Two features need no projection, and VDM needs both classes, so such
    data keeps the map of all instances.
    """
    if split.train.n_features <= 2 or split.train.schema.categories:
        return project(split, scaling=scaling)
    # Scaled by all training instances: a feature may hardly vary among a few candidates.
    space = FeatureSpace.fit(split.train, split.train.labels, scaling=scaling, fill_missing=True)
    train, test = _alone(split.train, result.train_keys), _alone(split.test, result.test_keys)
    alone = Split(space.transform(train), space.transform(test))
    projection, n_train = project(alone, scaling="none"), split.train.n_instances
    points = np.full((split.n_rows, 2), np.nan)
    points[np.append(result.train_keys.rows, n_train + result.test_keys.rows)] = projection.points
    return replace(projection, points=points)


def _alone(bags: Bags, keys: Keys) -> Bags:
    return Bags(
        instances=bags.instances[keys.rows],
        offsets=np.arange(len(keys.rows) + 1),
        ids=bags.ids[keys.bags],
        schema=bags.schema,
        texts=None if bags.texts is None else bags.texts[keys.rows],
    )
