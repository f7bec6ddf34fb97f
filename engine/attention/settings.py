"""The attention lab's settings."""

from ..settings import Settings, setting


class AttentionSettings(Settings):
    text: str = setting(
        "The cat sat on the mat because it was tired", "Text", "What the model reads.", long_text=True, sticky=True
    )
    layer: int = setting(0, "Layer", "The layer to show, from 0.", ge=0, slider=True)
    head: int = setting(0, "Head", "The head to show, from 0.", ge=0, slider=True)
