"""Where the key candidates lie on a map."""

import numpy as np

from milviz._utils.arrays import stack_rows
from milviz.analysis.projection import Projection, principal_components, project, variance_axes
from milviz.analysis.shift.detection import ShiftTest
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
    ours, theirs = result.train_keys.rows, result.test_keys.rows
    candidates = stack_rows([split.train.instances[ours], split.test.instances[theirs]])
    placed, shares = principal_components(space.transform_rows(candidates), 2)
    points = np.full((split.n_rows, 2), np.nan)
    points[np.append(ours, split.train.n_instances + theirs)] = placed
    return Projection.of(points, *variance_axes("PC", shares))
