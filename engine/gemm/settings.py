"""The GEMM lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

_size = partial(setting, 1024, ge=1, le=1 << 31, topics=("measure",))
_model = partial(setting, topics=("model",))


class GemmSettings(Settings):
    view: Literal["animate", "measure", "model"] | None = setting(
        None,
        "View",
        "What to show. Automatic: a model's products if one is given; else the animation, or with no window a timing.",
        is_topic=True,
        parts=("Three ways", "This machine", "A model's products"),
    )
    way: Literal["dots", "outer", "tiles"] = setting(
        "dots", "Way", "As dot products, outer products or tiles.", topics=("animate",)
    )
    m: int = _size("m", "Rows of A and of C.")
    k: int = _size("k", "Columns of A, and rows of B.")
    n: int = _size("n", "Columns of B and of C.")
    dtype: Literal["float32", "float64", "bfloat16", "float16"] = setting(
        "float32", "Type", "Of the numbers.", topics=("measure", "model")
    )
    sweep: bool | None = setting(
        None, "Sweep", "Also times other sizes, batches and types. Automatic: in the window.", topics=("measure",)
    )
    batch: int = _model(1, "Batch", "Sequences in a forward pass.", ge=1, le=1 << 16)
    length: int = _model(512, "Length", "Tokens in each.", ge=1, le=1 << 20)
