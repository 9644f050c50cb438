"""What the Compare page's panels have in common."""

import os
from contextlib import AbstractContextManager
from typing import Any

import streamlit as st

from milviz._utils.cluster import workers
from milviz.ui import widgets


def cluster() -> AbstractContextManager[Any]:
    """Whoever starts the server names the cluster. A visitor may not: Dask runs what it is sent."""
    return workers(os.environ.get("DASK_SCHEDULER_ADDRESS") or None)


def metric_choice(offered: tuple[str, ...], default: str, key: str) -> str:
    if len(offered) < 2:
        return default
    return widgets.remembered(
        st.segmented_control,
        "Measure",
        f"compare-metric-{key}-{default}",
        default,
        options=offered,
        required=True,
        help="Accuracy is the share of bags called rightly. Balanced accuracy gives both classes "
        "the same weight. AUC judges the ranking of bags, whatever the threshold.",
    )
