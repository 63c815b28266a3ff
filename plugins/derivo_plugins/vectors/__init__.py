"""The problems `dot-product` and `two-dot-products`, of two types (Wong and Leung 2000)."""

from derivo_plugins.vectors.problems import DotProduct, TwoDotProducts

__all__ = ["DotProduct", "TwoDotProducts"]
