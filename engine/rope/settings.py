"""The RoPE lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

Pairing = Literal["half", "interleaved"]
Precision = Literal["float64", "float32", "float16", "bfloat16"]
Topic = Literal["rotation", "sinusoidal", "scaling", "bands", "break", "compare", "port"]
MAX_LENGTH = 1 << 24
CHANGES = ("new_base", "new_scaling", "factor", "new_pairing", "angles")
TEXT = (
    "The ferry left the harbour at six, with a cargo of salt, rope and lamp oil. By noon the wind had turned, and the "
    "pilot asked the cook to count the barrels again. There were nine barrels of salt, four coils of rope and two cans "
    "of lamp oil. The pilot wrote this in the log: nine barrels of salt, four coils of rope and two cans of lamp oil. "
    "At dusk the ferry came back to the harbour that it had left at six, because the wind had turned."
)

_positions = partial(setting, group="Positions", topics=("rotation", "sinusoidal"))
_rotation = partial(setting, group="Rotation")
_model = partial(setting, group="Model", topics=("bands", "break", "compare"))
_change = partial(setting, group="Change", topics=("break",))
_port = partial(setting, group="Your port", topics=("port",), is_path=True, sticky=True)


class RopeSettings(Settings):
    view: Topic | None = setting(
        None,
        "View",
        "What to show. Automatic: what the other settings call for, else rotation.",
        is_topic=True,
        sticky=True,
        parts=(
            "Rotation",
            "Sinusoidal and learned",
            "Scaling",
            "Frequency bands",
            "Break it",
            "Compare",
            "Check a port",
        ),
    )
    new_base: float | None = _change(None, "Base", "Reruns the model with this base.", gt=1, logarithmic=(10, 1e7))
    new_scaling: Literal["default", "linear", "dynamic", "yarn", "llama3"] | None = _change(
        None, "Scaling", "Reruns it with this scheme; default is no scaling."
    )
    factor: float | None = _change(None, "Factor", "The scheme's factor. Automatic: the model's own, or 4.", ge=1)
    new_pairing: Pairing | None = _change(None, "Pairing", "Reruns it with this pairing.")
    angles: Precision | None = _change(
        None, "Angles in", "Reruns it with angles of this precision. Automatic: float32."
    )

    before: str | None = _port(
        None, "q before", "A .npy or .safetensors file with q before your rotation, or with both."
    )
    after: str | None = _port(None, "q after", "The same q after your rotation.")

    other: str | None = setting(
        None,
        "Second model",
        "A name, folder or config.json to compare with.",
        group="Model",
        topics=("compare",),
        names_model=True,
    )
    text: str = _model(TEXT, "Text", "What the model reads.", long_text=True, sticky=True)
    head: int = _model(0, "Head", "The model's head, from 0.", ge=0, slider=True)
    layer: int = setting(
        0,
        "Layer",
        "The model's layer, from 0.",
        ge=0,
        slider=True,
        group="Model",
        topics=("rotation", "scaling", "bands", "break", "compare", "port"),
    )
    dtype: Literal["float32", "bfloat16", "float16"] = _model(
        "float32", "Weights in", "What the model runs in.", sticky=True
    )
    learned: str | None = setting(
        None,
        "Learned table",
        "A model whose table of positions to show. Automatic: the source, if it has one.",
        group="Model",
        topics=("sinusoidal",),
        names_model=True,
    )

    query_position: int = _positions(12, "Query at m", "The query's position.", ge=0, slider=True)
    key_position: int = _positions(5, "Key at n", "The key's position.", ge=0, slider=True)
    length: int | None = setting(
        None,
        "Length",
        "Positions in the sequence; dynamic and LongRoPE scaling depend on it. "
        "Automatic: 128, or the target context in the scaling view.",
        ge=2,
        le=MAX_LENGTH,
        logarithmic=(4, 1 << 20),
        group="Positions",
    )
    trained: int | None = setting(
        None,
        "Trained on",
        "The context before any stretching. Automatic: the config's.",
        ge=2,
        le=MAX_LENGTH,
        logarithmic=(16, 1 << 20),
        group="Positions",
        topics=("scaling",),
    )

    width: int = _rotation(32, "Width", "Rotated dimensions, when no model is given.", ge=2, le=4096)
    base: float = _rotation(
        10_000.0, "Base", "The base of the frequencies, when no model is given.", gt=1, logarithmic=(10, 1e7)
    )
    pairing: Pairing | None = _rotation(
        None, "Pairing", "Which dimensions turn together: i with i + d/2, or 2i with 2i + 1."
    )
    vectors: Literal["equal", "independent"] = _rotation(
        "equal",
        "q and k",
        "Whether the seeded q and k start as one vector or as two.",
        sticky=True,
        topics=("rotation", "bands", "break"),
    )

    @property
    def topic(self) -> Topic:
        called_for: dict[Topic, tuple[str, ...]] = {
            "port": ("before", "after"),
            "compare": ("other",),
            "break": CHANGES,
            "bands": ("text", "head"),
            "sinusoidal": ("learned",),
            "scaling": ("trained",),
        }
        implied = (topic for topic, names in called_for.items() if not all(map(self.is_default, names)))
        return self.view or next(implied, "rotation")
