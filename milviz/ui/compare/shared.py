"""What the Compare page's panels have in common."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import streamlit as st

from milviz._utils.cluster import workers
from milviz.analysis.targets import Target
from milviz.ui import widgets


def cluster() -> AbstractContextManager[Any]:
    """Whoever starts the server names the cluster. A visitor may not: Dask runs what it is sent."""
    return workers(os.environ.get("DASK_SCHEDULER_ADDRESS") or None)


def metric_choice(target: Target, offered: Sequence[str], default: str, key: str) -> str:
    if target.NOTE and offered:
        st.caption(target.NOTE)
    if len(offered) < 2:
        return default
    return widgets.remembered(
        st.segmented_control,
        "Measure",
        f"compare-metric-{key}-{default}",
        default,
        options=offered,
        required=True,
        help=" ".join(measure.about for measure in target.MEASURES if measure.name in offered),
    )
