"""The kinds of attention that a model can have."""

from typing import Literal

Stack = Literal["self", "encoder", "decoder", "cross"]
