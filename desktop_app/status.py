"""The status bar: progress and Cancel, the self-check, the device and the time."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QToolButton

from .engine.checks import worst
from .session import Session
from .tasks import Tasks
from .widgets.text import ElidedLabel, label, restyle, short, tooltip

_SHOW_AFTER_MS = 200  # quicker jobs would only make the bar flicker
_NEWS_MS = 8000


class StatusBar(QStatusBar):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks, self._news = tasks, ""
        self._session: Session | None = None
        self._activity = ""
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(120)
        self.cancel = QToolButton()
        self.cancel.setText("Cancel")
        self.activity = ElidedLabel(role="muted")
        self.check = label(role="check")
        self.cost = label(role="muted")
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(28)
        self.cost.setIndent(14)
        for widget, stretch in ((self.bar, 0), (self.cancel, 0), (self.activity, 1), (self.check, 0), (self.cost, 0)):
            self.addPermanentWidget(widget, stretch)
        self.cancel.clicked.connect(self._on_cancel)
        self._patience = QTimer(self, singleShot=True, interval=_SHOW_AFTER_MS)
        self._patience.timeout.connect(self._show_progress)
        self._fading = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._fading.timeout.connect(lambda: self.say(""))
        tasks.changed.connect(self._on_tasks)
        tasks.said.connect(self.say)
        tasks.jobs.progressed.connect(self._on_task_progress)
        self._show_progress()

    def say(self, news: str) -> None:
        self._news = news
        self._fading.start() if news else self._fading.stop()
        self._show_progress()

    def watch(self, session: Session) -> None:
        if self._session:
            self._session.changed.disconnect(self._refresh)
            self._session.jobs.progressed.disconnect(self._on_progress)
        self._session, self._activity = session, "Working"
        session.changed.connect(self._refresh)
        session.jobs.progressed.connect(self._on_progress)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        assert session
        if not self._is_busy:
            self._show_progress()
        elif self.bar.isHidden():
            self._patience.start()
        shown, checks = session.shown, session.all_checks
        self.cost.setText(f"{shown.result.device}   {max(1000 * shown.seconds, 1):,.0f} ms" if shown else "")
        if shown and session.failure:
            state, text = "stale", "Stale: this is the last picture that worked"
        elif checks:
            check = worst(checks)
            state = "passed" if check.passed else "failed"
            text = f"{'✓' if check.passed else '✗ failed:'} {check.claim}: {short(check.error, 1)}"
        else:
            state, text = (
                "waiting",
                "" if not shown else "checking…" if session.checks is None else "nothing to check it against",
            )
        self.check.setText(text)
        self.check.setToolTip(
            tooltip("\n".join(f"{c.method} Error {c.error:.1e}, allowed {c.tolerance:.0e}." for c in checks))
        )
        restyle(self.check, "state", state)

    @property
    def _is_busy(self) -> bool:
        return self._tasks.is_busy or (self._session is not None and self._session.is_working)

    def _on_tasks(self) -> None:
        self._activity = "Working"
        self._patience.start() if self._is_busy else self._show_progress()

    def _on_task_progress(self, channel: object, activity: str, share: float | None) -> None:
        if channel != "recovery":
            self._on_progress("result", activity, share)

    def _show_progress(self) -> None:
        is_busy = self._is_busy
        self.bar.setVisible(is_busy)
        self.cancel.setVisible(is_busy)
        self.activity.setText(f"{self._activity}…" if is_busy else self._news)

    def _on_progress(self, channel: object, activity: str, share: float | None) -> None:
        if channel == "result":
            self._activity = activity
            self.bar.setRange(0, 0 if share is None else 1000)
            self.bar.setValue(round(1000 * (share or 0)))
            if not self.bar.isHidden():
                self._show_progress()

    def _on_cancel(self) -> None:
        if self._tasks.is_busy:
            self._tasks.cancel()
        elif self._session:
            self._session.cancel()
