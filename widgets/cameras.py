"""Where the panels of a lab are looking, as numbers that a workspace or a command line can hold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Protocol, runtime_checkable

from PySide6.QtWidgets import QWidget

Cameras = dict[str, list[float]]


@runtime_checkable
class Viewer(Protocol):
    def camera_state(self) -> list[float] | None:
        """None until the user has moved it."""

    def restore_camera(self, state: Sequence[float]) -> bool:
        """Returns False while there is nothing to look at. Numbers that do not fit raise ValueError."""

    def reset_view(self) -> None: ...


def cameras_of(panels: Mapping[str, QWidget]) -> Cameras:
    return {
        name: state
        for name, viewer in viewers(panels)
        if (state := viewer.camera_state()) and math.isfinite(sum(state))
    }


def restore(panels: Mapping[str, QWidget], cameras: Cameras) -> Cameras:
    """Returns those whose panels are not ready yet."""
    left = dict(cameras)
    for name, viewer in viewers(panels):
        if (state := left.pop(name, None)) is not None:
            with suppress(ValueError):
                if not viewer.restore_camera(state):
                    left[name] = state
    return left


def viewers(panels: Mapping[str, QWidget]) -> Iterator[tuple[str, Viewer]]:
    for name, panel in panels.items():
        found = [widget for widget in (panel, *panel.findChildren(QWidget)) if hasattr(widget, "camera_state")]
        for index, viewer in enumerate(found):
            assert isinstance(viewer, Viewer)
            yield f"{name}.{index}" if index else name, viewer
