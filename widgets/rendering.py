"""A panel as the bytes of a file, whichever kind the name asks for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from eigenscope.engine.errors import InputError
from eigenscope.engine.runs import Run, State, advance_to

from .jobs import Jobs
from .picture import gif_of, image_of, png_of, vector_of
from .steps import Steps, on_worker, until

_MOST_FRAMES, _FRAMES_OF_A_COMPUTATION = 150, 40
_COMPUTATION_PACE = 0.1
_MOST_FILM_BYTES = 2e9


@dataclass(frozen=True)
class Playing:
    """What a GIF needs of a lab."""

    run: Run
    show: Callable[[State], None]
    is_drawn: Callable[[], bool]


@dataclass(frozen=True)
class Rendering:
    jobs: Jobs
    channel: object
    scale: float
    is_light: bool

    def picture(self, widget: QWidget, suffix: str, title: str) -> Steps[bytes]:
        if suffix != ".png":
            return (yield from vector_of(widget, suffix, title, self.is_light))
        image = yield from image_of(widget, self.scale, self.is_light)
        return (yield from on_worker(self.jobs, self.channel, lambda _: png_of(image)))

    def film(self, widget: Callable[[], QWidget], playing: Playing) -> Steps[bytes]:
        run, frames = playing.run, list[QImage]()
        count = max(min(run.steps, _MOST_FRAMES if run.pace else _FRAMES_OF_A_COMPUTATION), 1)
        # A computation changes most at its start, so its frames lie closer there.
        goals = sorted({round(run.steps * (frame / count) ** (1 if run.pace else 2)) for frame in range(count + 1)})
        if (size := 4 * len(goals) * widget().width() * widget().height() * self.scale**2) > _MOST_FILM_BYTES:
            raise InputError(f"the frames would take {size / 1e9:.1f} GB; choose a smaller scale")
        state = yield from on_worker(self.jobs, self.channel, lambda _: run.start())
        for number, goal in enumerate(goals):
            state = yield from on_worker(self.jobs, self.channel, partial(advance_to, run, state, goal))
            self.jobs.progressed.emit(self.channel, "Filming", number / len(goals))
            playing.show(state)
            yield from until(playing.is_drawn)
            frame = yield from image_of(widget(), self.scale, self.is_light)
            frames.append(frame if not frames or frame.size() == frames[0].size() else frame.scaled(frames[0].size()))
        seconds = run.pace * run.steps / count if run.pace else _COMPUTATION_PACE
        return (yield from on_worker(self.jobs, self.channel, lambda _: gif_of(frames, seconds)))
