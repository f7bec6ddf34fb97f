"""Eigenscope shows the linear algebra inside ML and 3D graphics. Importing it loads neither Qt nor torch."""

from .api import compute, show
from .display import DisplayError
from .engine.errors import InputError

__all__ = ["DisplayError", "InputError", "compute", "show"]
