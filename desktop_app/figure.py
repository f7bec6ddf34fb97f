"""A lab's main view as a picture, with no window on screen."""

from PySide6.QtCore import QCoreApplication, QEventLoop, Qt, QThread
from PySide6.QtWidgets import QFrame, QVBoxLayout

from .engine.progress import Progress
from .engine.result import Result
from .engine.runs import Animation, Playhead, finish
from .interpreter import InterpreterTuning
from .labs import Lab
from .widgets import theme
from .widgets.jobs import Jobs
from .widgets.lab_view import LabView
from .widgets.picture import is_settled, png_of


def figure_of(lab: Lab, result: Result, progress: Progress) -> bytes:
    theme.themes().choose("light")
    jobs = Jobs()
    tuning = InterpreterTuning(jobs)
    view: LabView = lab.panels().View(jobs)
    sheet = QFrame()
    sheet.setObjectName("panel")
    sheet.setStyleSheet(theme.current().style_sheet())
    QVBoxLayout(sheet).addWidget(view.main_widget(result))
    sheet.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    sheet.resize(*view.figure_size)
    sheet.show()
    try:
        view.display(result, None)
        view.complete_figure(result)
        for run in result.runs():
            view.display_state(Playhead(run.opens_at) if isinstance(run, Animation) else finish(run, progress))
        while True:
            picture = png_of(sheet)  # off screen, only grabbing makes a canvas draw
            if jobs.is_idle and is_settled(sheet):
                return picture
            QThread.msleep(20)
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
    finally:
        jobs.close()
        tuning.stop()
        sheet.close()
