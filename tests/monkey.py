"""A seeded monkey at the real window. It acts without waiting, so most actions land in the middle of a job."""

import random
from collections import Counter

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog, QLineEdit, QWidget

from eigenscope.labs import LABS
from eigenscope.palette import entries_of
from tests.gui import LEFT, RIGHT, pause, scroll, wait_until
from tests.tiny_models import save_tiny

WEIGHTS = {
    "switch": 8,
    "topic": 8,
    "open": 8,
    "edit": 14,
    "click": 16,
    "drag": 10,
    "scroll": 5,
    "key": 6,
    "command": 14,
    "dock": 4,
    "send": 3,
    "export": 2,
    "workspace": 1,
    "theme": 1,
    "resize": 1,
    "close": 0.3,
    "rest": 3,
}
COMMANDS = [
    *("undo", "redo", "escape") * 3,
    *("play", "step", "rewind", "reset_zoom", "reset_layout", "reset_settings", "open_sample", "next_panel"),
    *("start_tour", "next_step", "previous_step", "end_lesson", "add_view", "play_lesson", "edit_lesson"),
    *("present", "show_palette", "copy_picture", "copy_command", "paste"),
]
KEYS = [
    getattr(Qt.Key, f"Key_{name}") for name in ("Left", "Right", "Up", "Down", "Return", "Plus", "Minus", "Tab", "1")
]
TEXTS = ["", "0", "1", "a", "1 2; 3 4", "the cat", "add a b", "1=2", "0-5", "<b>", "猫", "-1", "nan"]
# Left to themselves these take many seconds, and the monkey would see little else.
QUICK = {"network": {"epochs": 2}, "gemm": {"sweep": False, "m": 64, "k": 64, "n": 64}}


def files_in(folder):
    """Small inputs of every kind, and a few broken ones."""
    rng = np.random.default_rng(0)
    rows = [f"r{at},{'ab'[at % 2]},{','.join(f'{v:.3f}' for v in rng.normal(at % 2, 1, 3))}" for at in range(40)]
    texts = {
        "mesh.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 3 4\n",
        "edges.csv": "from,to\n" + "".join(f"n{a},n{b}\n" for a, b in rng.integers(30, size=(90, 2))),
        "table.csv": "\n".join(["name,label,x,y,z", *rows]),
        "ratings.csv": "user,item,rating\n"
        + "".join(f"u{a},i{b},{1 + (a + b) % 5}\n" for a in range(9) for b in range(7)),
        "empty.csv": "",
        "broken.ply": "ply\nformat ascii 1.0\nelement vertex 9\n",
        "broken.eigenscope": "PK",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    np.save(folder / "matrix.npy", rng.normal(size=(600, 40)))
    np.save(folder / "faces.npy", rng.uniform(size=(12, 16, 14)))
    Image.fromarray(rng.integers(256, size=(40, 50), dtype=np.uint8)).save(folder / "picture.png")
    return [*sorted(folder.iterdir()), save_tiny(folder / "model")]


class Monkey:
    def __init__(self, new_window, folder, seed):
        (folder / "in").mkdir()
        self.random, self.folder, self.files = random.Random(seed), folder, files_in(folder / "in")
        self.new_window, self.window = new_window, new_window()
        self.done, self.recent = Counter(), []
        self.answering = QTimer(interval=40)
        self.answering.timeout.connect(self._answer)

    def run(self, count):
        self.answering.start()
        try:
            for _ in range(count):
                (name,) = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
                self.done[name] += 1
                self.recent = [*self.recent[-11:], f"{self.window.session.lab.name}: {name}"]
                getattr(self, name)()
                pause(self.random.choice((0, 1, 10, 40)))
            self.rest()
        finally:
            self.answering.stop()
            self._answer()
            QApplication.clipboard().clear()

    def switch(self):
        self.window.commands[self.random.choice(list(LABS))].trigger()
        self._quicken()

    def topic(self):
        if topics := self.window.page.topics:
            self._quicken()
            topics.setCurrentIndex(self.random.randrange(topics.count()))

    def open(self):
        self.window.open_location(str(self.random.choice(self.files)))
        self._quicken()

    def edit(self):
        page, choice = self.window.page, self.random.choice
        specs = [spec for spec in page.form.specs_in_use if not (spec.style.names_model or spec.name == "against")]
        if not specs:
            return
        spec = choice(specs)
        low, high = spec.low or 0, 10 if spec.high is None else min(spec.high, 100)
        values = {
            "flag": lambda: choice((True, False)),
            "choice": lambda: choice(spec.choices),
            "integer": lambda: choice((0, 1, 2, 3, 7, 40)),
            "integers": lambda: tuple(choice((0, 1, 8)) for _ in range(choice((1, 2, 3)))),
            "number": lambda: choice((low, high, self.random.uniform(low, high))),
            "vector": lambda: tuple(choice((0.0, 1.0, -2.0, 0.3, 5.0)) for _ in spec.style.parts),
            "text": lambda: str(choice(self.files)) if spec.style.is_path else choice(TEXTS),
        }
        page.edit({spec.name: spec.default if self.random.random() < 0.2 else values[spec.kind]()})

    def click(self):
        widget, point = self._somewhere()
        (QTest.mouseDClick if self.random.random() < 0.1 else QTest.mouseClick)(widget, LEFT, pos=point)

    def drag(self):
        (widget, point), button = self._somewhere(), self.random.choice((LEFT, LEFT, RIGHT))
        QTest.mousePress(widget, button, pos=point)
        for _ in range(3):
            point += QPoint(self.random.randint(-60, 60), self.random.randint(-60, 60))
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, button, pos=point)

    def scroll(self):
        scroll(*self._somewhere(), self.random.choice((-9, -1, 1, 3, 12)))

    def key(self):
        widget = self._somewhere()[0]
        QTest.keyClick(widget, self.random.choice(KEYS), self.random.choice(list(Qt.KeyboardModifier)[:3]))

    def command(self):
        name = self.random.choice(COMMANDS)
        self.recent[-1] += f" {name}"
        if name == "paste":
            QApplication.clipboard().setText(self.random.choice([*TEXTS, (self.folder / "in/table.csv").read_text()]))
        self.window.commands[name].trigger()
        self._quicken()

    def dock(self):
        if docks := self.window.page.panels:
            dock = self.random.choice(docks)
            self.random.choice((dock.float_button.click, dock.float_button.click, dock.raise_, dock.close))()

    def send(self):
        self._choose(self.window.send)
        self._quicken()

    def export(self):
        self._choose(self.window.export)

    def workspace(self):
        saved = sorted(self.folder.glob("*.eigenscope"))
        if saved and self.random.random() < 0.5:
            self.window.open_location(str(self.random.choice(saved)))
        else:
            self.window.commands[self.random.choice(("save_workspace", "save_workspace", "new_workspace"))].trigger()

    def theme(self):
        self.window.theme_actions[self.random.choice(("light", "dark"))].trigger()

    def resize(self):
        self.window.resize(self.random.randint(900, 1500), self.random.randint(600, 900))

    def close(self):
        old, self.window = self.window, self.new_window()
        old.close()
        self.window.keeper.offer_recovery(lambda: None)

    def rest(self):
        """What is not told to go on for long must end by itself."""

        def is_at_rest():
            for player in self.window.session.players:
                if player.is_playing:
                    player.pause()
            return self.window.page.session.jobs.is_idle and not self.window.tasks.is_busy

        self.window.status.cancel.click() if self.window.tasks.is_busy else None
        wait_until(is_at_rest, 90)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _quicken(self):
        session = self.window.session
        settings = session.document.settings
        if changes := {k: v for k, v in QUICK.get(session.lab.name, {}).items() if settings.is_default(k)}:
            session.edit(changes)

    def _choose(self, menu):
        if entries := list(entries_of(menu, "")):
            entry = self.random.choice(entries)
            self.recent[-1] += entry.text
            entry.run()

    def _somewhere(self):
        window = self.window
        docks = [dock.widget() for dock in window.page.panels if not dock.visibleRegion().isEmpty()]
        top = self.random.choice([*docks, *docks, window.centralWidget()])
        point = QPoint(self.random.randrange(top.width() or 1), self.random.randrange(top.height() or 1))
        widget = top.childAt(point) or top
        self.recent[-1] += f" {type(widget).__name__}"
        return widget, widget.mapFrom(top, point)

    def _answer(self):
        while isinstance(popup := QApplication.activePopupWidget(), QWidget) and not isinstance(popup, QDialog):
            popup.close()
        if not (dialog := QApplication.activeModalWidget() or QApplication.activePopupWidget()):
            return
        if isinstance(dialog, QFileDialog) and dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            dialog.findChild(QLineEdit).setText(str(self.folder / f"out{self.random.getrandbits(40)}"))
            dialog.accept()
        elif isinstance(dialog, QInputDialog):
            dialog.setTextValue(self.random.choice(dialog.comboBoxItems() or TEXTS))
            dialog.accept()
        elif buttons := getattr(dialog, "buttons", list)():
            self.random.choice(buttons).click()
        else:
            dialog.reject()
