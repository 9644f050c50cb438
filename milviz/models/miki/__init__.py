"""MIKI: multi-instance learning under key-instance shift."""

from milviz.models.miki.estimator import MIKI

__all__ = ["MIKI"]
