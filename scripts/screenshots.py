"""Regenerates docs/images from the real window: `scripts/with-display .venv/bin/python -m scripts.screenshots`."""

from pathlib import Path

from PySide6.QtCore import QCoreApplication

from benchmarks.driving import open_in, opened_window, settle
from eigenscope.engine.explanation import Selection

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
TEXT = "When Mary and John went to the store, John gave a drink to"
SHOTS = {
    "attention": ("dark", "openai-community/gpt2", {"text": TEXT, "layer": 9, "head": 9}, Selection("weights", 13, 1)),
    "mvp": ("dark", None, {"eye": (1.2, 0.7, 2.4), "fov": 40.0}, Selection("vertex", 2200)),
    "rope": ("light", None, {}, Selection("pair", 3)),
    "faces": ("light", None, {"components": 12}, None),
    "embeddings": ("dark", None, {}, None),
    "network": ("light", None, {"drawing": "25,25 75,22 45,90"}, None),
    "matrix": ("light", None, {}, None),
    "ratings": ("dark", None, {}, None),
    "gemm": ("light", None, {"way": "tiles"}, None),
    "graph": ("light", None, {}, None),
}

with opened_window("cpu") as window:
    for lab, (theme, location, settings, selection) in SHOTS.items():
        window.theme_actions[theme].trigger()
        open_in(window, lab, location, **settings)
        window.session.select(selection)
        settle(window)
        QCoreApplication.processEvents()  # the status bar makes room for its check
        window.grab().save(str(IMAGES / f"{lab}.png"))
    window.teacher.start_tour()
    settle(window)
    window.grab().save(str(IMAGES / "lesson.png"))
