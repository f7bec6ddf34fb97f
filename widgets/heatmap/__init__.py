"""The one heatmap that every lab uses."""

from .view import Heatmap

__all__ = ["Heatmap"]
