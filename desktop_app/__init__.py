"""Eigenscope shows the linear algebra inside ML and 3D graphics. Importing it loads neither Qt nor torch."""

from .api import compute
from .engine.errors import InputError

__all__ = ["InputError", "compute"]
