"""The RoPE lab's settings."""

from typing import Literal

from ..settings import Settings, setting

Pairing = Literal["half", "interleaved"]
MAX_LENGTH = 1 << 24


class RopeSettings(Settings):
    query_position: int = setting(12, "Query at m", "The query's position.", ge=0, slider=True, group="Positions")
    key_position: int = setting(5, "Key at n", "The key's position.", ge=0, slider=True, group="Positions")
    length: int | None = setting(
        None,
        "Length",
        "Positions in the sequence; dynamic and LongRoPE scaling depend on it. Automatic: 128.",
        ge=2,
        le=MAX_LENGTH,
        group="Positions",
    )
    width: int = setting(32, "Width", "Rotated dimensions, when no model is given.", ge=2, le=4096, group="Rotation")
    base: float = setting(
        10_000.0, "Base", "The base of the frequencies, when no model is given.", gt=1, group="Rotation"
    )
    layer: int = setting(0, "Layer", "The model's layer, from 0.", ge=0, slider=True, group="Rotation")
    pairing: Pairing | None = setting(
        None, "Pairing", "Which dimensions turn together: i with i + d/2, or 2i with 2i + 1.", group="Rotation"
    )
    vectors: Literal["equal", "independent"] = setting(
        "equal", "q and k", "Whether the seeded q and k start as one vector or as two.", group="Rotation", sticky=True
    )
