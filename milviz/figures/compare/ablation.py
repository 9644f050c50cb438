from milviz.figures.comparing import miki_ladder as ablation

__all__ = ["ablation"]
