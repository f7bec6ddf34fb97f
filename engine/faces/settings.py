"""The faces lab's settings."""

from ..settings import Settings, setting


class FacesSettings(Settings):
    components: int | None = setting(
        None, "Components k", "How many eigenfaces rebuild a face. Automatic: 40, or all there are.", ge=1, slider=True
    )
    face: int = setting(0, "Face", "The image to rebuild, from 0.", ge=0, slider=True)
    page: int = setting(0, "Gallery page", "Which twelve eigenfaces are shown, from 0.", ge=0, slider=True)
