"""Fixtures and gestures for tests of the real window. The conftest of each GUI folder imports the fixtures."""

import gc
import os
import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMenu, QStyle

from eigenscope.display import application
from eigenscope.engine.sources import SAMPLE
from eigenscope.interpreter import limit_arenas
from eigenscope.labs import LABS
from eigenscope.preferences import Preferences
from eigenscope.widgets import theme
from eigenscope.widgets.jobs import Jobs
from eigenscope.window import Window

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PATIENCE = float(os.environ.get("EIGENSCOPE_TEST_PATIENCE", "120"))  # seconds


@pytest.fixture(scope="session")
def qapp():
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    limit_arenas()
    return application()


@pytest.fixture(autouse=True)
def no_leaks(qapp, qtbot):
    theme.themes().choose("light")
    yield
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("eigenscope")]
    gc.collect()  # now, or it could destroy a closed window's panels while Qt is listing them
    assert not [widget for widget in qapp.topLevelWidgets() if widget.isVisible()]


@pytest.fixture
def jobs():
    made = Jobs()
    yield made
    made.close()


@pytest.fixture
def new_window(tmp_path):
    windows = []

    def new_window():
        windows.append(Window(Preferences(tmp_path / "preferences.ini"), "cpu"))
        windows[-1].turn_to(LABS["mvp"])
        windows[-1].show()
        assert QTest.qWaitForWindowExposed(windows[-1])
        return windows[-1]

    yield new_window
    for window in windows:
        window.close()
        window.deleteLater()


@pytest.fixture
def window(new_window):
    return new_window()


def pause(milliseconds):
    """Unlike QTest.qWait, this lets go of the interpreter, so that workers run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    pause(20)
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        pause(10)


def settle(window):
    wait_until(lambda: window.is_idle)
    return window.session.shown and window.session.shown.result


def show(window, name, location=None, /, **settings):
    """Open something in a lab, and return the lab's panels."""
    lab = LABS[name]
    window.show_lab(lab, lab.source(str(location)) if location else SAMPLE, lab.settings.of(**settings))
    settle(window)
    assert not window.session.failure
    return window.page.view


def press(window, keys):
    window.activateWindow()
    wait_until(window.isActiveWindow)
    QTest.keySequence(window, keys)
    settle(window)


def pixels(widget):
    """(height, width, 3), as the X server shows it: a canvas that only draws when grabbed would not pass."""
    top = widget.window()
    top.raise_()
    pause(60)
    corner = widget.mapTo(top, QPoint())
    shot = top.screen().grabWindow(top.winId(), corner.x(), corner.y(), widget.width(), widget.height())
    image = shot.toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., :3].astype(int)


def colour_at(widget, point):
    return pixels(widget)[int(point.y() * widget.devicePixelRatioF()), int(point.x() * widget.devicePixelRatioF())]


def rgb(colour):
    return np.array(QColor(colour).getRgb()[:3])


def blue(picture):
    """Where a mesh is."""
    return picture[..., 2] - picture[..., 0] > 35


def click(widget, point=None):
    QTest.mouseClick(widget, LEFT, pos=widget.rect().center() if point is None else point.toPoint())


def drag(widget, start, by, button=LEFT, steps=6):
    QTest.mousePress(widget, button, pos=start)
    for step in range(1, steps + 1):
        QTest.mouseMove(widget, start + by * (step / steps))
        pause(15)
    QTest.mouseRelease(widget, button, pos=start + by)


def drag_slider(slider, by):
    handle = QStyle.sliderPositionFromValue(slider.minimum(), slider.maximum(), slider.value(), slider.width() - 14)
    drag(slider, QPoint(handle + 7, slider.height() // 2), QPoint(by, 0))


def scroll(widget, point, notches):
    point, none = QPointF(point), Qt.KeyboardModifier.NoModifier
    turn = QPoint(0, 120 * notches)
    event = QWheelEvent(
        point, point, QPoint(), turn, Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(widget, event)


def type_into(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def turn_to(window, topic):
    topics = window.page.topics
    click(topics, QPointF(topics.tabRect(topics.spec.choices.index(topic)).center()))
    return settle(window)


def answer_dialog(respond):
    def poll():
        dialog = QApplication.activeModalWidget() or QApplication.activePopupWidget()
        respond(dialog) if isinstance(dialog, QDialog) else QTimer.singleShot(20, poll)

    QTimer.singleShot(20, poll)


def type_name(text):
    answer_dialog(lambda dialog: (dialog.findChild(QLineEdit).setText(str(text)), dialog.accept()))


def press_button(text):
    """In the next dialog."""
    answer_dialog(lambda dialog: click(next(button for button in dialog.buttons() if button.text() == text)))


def choose(menu, *path):
    """Click through a real menu, by how each entry's text begins."""
    menu.popup(menu.parentWidget().mapToGlobal(QPoint(100, 60))) if not menu.isVisible() else None
    for text in path:
        action = next(action for action in menu.actions() if action.iconText().startswith(text))
        inner = next((each for each in menu.findChildren(QMenu) if each.menuAction() is action), None)
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        if inner:
            wait_until(inner.isVisible)
            menu = inner
