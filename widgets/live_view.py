"""A lab whose panels follow the states of its runs."""

from typing import Any

from eigenscope.engine.explanation import Selection
from eigenscope.engine.progress import Progress
from eigenscope.engine.runs import State

from .figure_view import FigureView
from .jobs import Jobs
from .lab_view import LIVE
from .steps import Steps


class LiveView(FigureView):
    """What the panels show of a state is worked out off the GUI thread, and the newest state wins."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.result: Any = None
        self.live: Any = None  # the result on screen, at its states
        self.selection: Selection | None = None
        self._states: dict[type, State] = {}

    def prepare_for(self, result: Any) -> Steps[None]:
        """Its figures take work, and so come later."""
        yield from ()

    def prepare(self, live: Any) -> None:
        """On a worker: ask the result for whatever it takes time to find."""

    def show_live(self, live: Any) -> None:
        """Draw what its figures do not cover."""

    def display(self, result: Any, selection: Selection | None) -> None:
        self.result, self.selection = result, selection
        self._refresh()

    def display_state(self, state: State) -> None:
        self._states[type(state)] = state
        self._refresh()

    def _refresh(self) -> None:
        if self.result:
            live = self.result.at(list(self._states.values()))

            def work(progress: Progress) -> None:
                live.figures()
                self.prepare(live)

            self.jobs.submit(LIVE, work, lambda _: self._show(live), self.failed.emit)

    def _show(self, live: Any) -> None:
        if not next(super().prepare_for(live), True):  # it has built a widget, and one a turn is enough
            return self._refresh()
        self.live = live
        self.show_figures(live.figures())
        self.show_live(live)
