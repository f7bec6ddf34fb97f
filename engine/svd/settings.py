"""The matrix lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

Topic = Literal["svd", "geometry", "solve", "changes", "truncate"]

_solving, _truncating = partial(setting, topics=("solve",)), partial(setting, topics=("truncate",))
_reading = partial(setting, group="Reading the file", folded=True)


class MatrixSettings(Settings):
    view: Topic | None = setting(
        None,
        "View",
        "What to show. Automatic: the one that the source and the other settings are for.",
        is_topic=True,
        parts=("Low rank", "Rotate, stretch, rotate", "Least squares", "LoRA and checkpoints", "Truncate a model"),
    )
    rank: int | None = setting(
        None,
        "Rank k",
        "How many singular values are kept. Automatic: an eighth of them, up to 64.",
        ge=1,
        slider=True,
        topics=("svd", "changes", "truncate"),
    )
    tensor: str | None = setting(None, "Tensor", "Which tensor of the model or the file.")
    noise: float = setting(
        0.0, "Noise", "Added to an image, for a low rank to take out.", ge=0, le=0.5, slider=True, topics=("svd",)
    )
    whole: bool | None = setting(
        None, "Whole spectrum", "Finds every singular value. Automatic: where that is quick.", topics=("svd",)
    )
    values: str | None = setting(
        None,
        "Typed matrix",
        "In place of the source: a row to a line, or with ; between rows.",
        long_text=True,
        topics=("svd", "geometry", "solve"),
    )

    cutoff: float = _solving(
        1e-10,
        "Cut-off",
        "Singular values under this share of the largest count as zero.",
        ge=0,
        le=1,
        logarithmic=(1e-10, 1),
    )
    target: str | None = _solving(
        None, "Fit column", "The column b in Ax ≈ b: a name, or a number from 0. Automatic: the last."
    )
    degree: int | None = _solving(
        None, "Degree", "Of the polynomial in a single other column. Automatic: 1.", ge=1, le=30, slider=True
    )

    against: str | None = setting(
        None, "Against", "A second checkpoint: a model's name, folder or file.", is_path=True, topics=("changes",)
    )
    text: str = _truncating(
        "The Eiffel Tower stands in the city of", "Text", "For the model to go on from.", long_text=True, sticky=True
    )
    truncated: bool = _truncating(True, "Truncated", "No puts the whole weight back.")

    sheet: str | None = _reading(None, "Sheet", "The workbook's sheet.")
    header: bool | None = _reading(None, "Header row", "Whether the first row names the columns.")
    decimal: Literal["point", "comma"] | None = _reading(None, "Decimal mark", "Of the table's numbers.")
