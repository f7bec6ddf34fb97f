"""The longest stall of the GUI thread in each action of each lab, on its sample and on large input."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from eigenscope.engine.sources import SAMPLE
from eigenscope.labs import LABS
from eigenscope.palette import entries_of
from eigenscope.window import Window

from .driving import longest_stall, opened_window, wait_until
from .inputs import web_like, write_columns, write_knot
from .timing import Row

GOAL = 0.1
_RUN_STEPS = 20  # of a computation, after which it is paused
_TEXT = "The ferry left the harbour at six, with a cargo of salt, rope and lamp oil. " * 55


def large_inputs(folder: Path) -> dict[str, tuple[str, Callable[[], object], dict[str, object]]]:
    random = np.random.default_rng(0)

    def saved(name: str, values: np.ndarray) -> Path:
        np.save(folder / name, values)
        return folder / name

    def table(name: str, header: str, *columns: np.ndarray) -> Path:
        path = write_columns(folder / name, ("", np.column_stack(columns)))
        path.write_bytes(f"{header}\n".encode() + path.read_bytes())
        return path

    def labelled() -> Path:
        x = random.normal(size=(200_000, 30)).round(3)
        return table("rows.txt", " ".join([*(f"x{at}" for at in range(30)), "label"]), x, x[:, :5].argmax(1))

    def ratings() -> Path:
        users, items = np.divmod(random.choice(20_000 * 5000, 2_000_000, replace=False), 5000)
        return table("ratings.txt", "user item rating", users, items, 1 + (users * items) % 5)

    return {
        "mvp": ("1M vertices", lambda: write_knot(folder / "knot.ply", 1_000_000), {}),
        "attention": ("GPT-2, 1,000 tokens", lambda: "openai-community/gpt2", {"text": _TEXT[:4000]}),
        "rope": ("SmolLM2, 131,072 positions", lambda: "HuggingFaceTB/SmolLM2-135M", {"length": 1 << 17}),
        "faces": ("5,000 images", lambda: saved("faces.npy", random.random((5000, 48, 40), np.float32)), {}),
        "graph": ("2M edges", lambda: write_columns(folder / "web.txt", ("", web_like(200_000, 2_000_000))), {}),
        "embeddings": ("1M × 64", lambda: saved("x.npy", random.standard_normal((1_000_000, 64), np.float32)), {}),
        "network": ("200,000 rows", labelled, {}),
        "matrix": ("4,096²", lambda: saved("a.npy", random.standard_normal((4096, 4096), np.float32)), {}),
        "ratings": ("2M ratings", ratings, {}),
        "gemm": ("SmolLM2", lambda: "HuggingFaceTB/SmolLM2-135M", {}),
    }


def actions(window: Window, opening: Callable[[], None]) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each is made when the one before has ended."""
    yield "open", opening
    page, session, commands = window.page, window.session, window.commands
    for spec in [spec for spec in page.form.specs_in_use if spec.style.slider][:3]:
        slider = page.form.controls[spec.name].slider
        yield f"slide {spec.name}", lambda slider=slider: slider.setValue(slider.value() + 1)
    yield "undo", commands["undo"].trigger
    main = page.main_panel
    centre = main.rect().center() + QPoint(-9, 14)
    yield "click", lambda: QTest.mouseClick(main, Qt.MouseButton.LeftButton, pos=centre)
    if hasattr(main, "zoom"):
        yield "zoom", lambda: main.zoom(2, QPointF(centre))
    yield "step", commands["step"].trigger
    yield "menus", lambda: [list(entries_of(menu, "")) for menu in (window.send, window.export)]
    for suffix in (".png", ".pdf"):
        yield f"export {suffix}", lambda suffix=suffix: window.exporter.save_picture(None, suffix)
    yield "copy as command", commands["copy_command"].trigger
    yield "save", commands["save_workspace"].trigger
    yield "float", page.main_dock.float_button.click
    yield "dock", page.main_dock.float_button.click
    for dock in page.panels:
        if dock.visibleRegion().isEmpty():
            yield f"tab {dock.objectName()}", dock.raise_
    for theme in ("dark", "light"):
        yield "theme", window.theme_actions[theme].trigger
    for _ in range(2):
        yield "presentation", commands["present"].trigger
    for topic in page.topics.spec.choices if page.topics else ():
        yield f"topic {topic}", lambda topic=topic: session.edit({"view": topic})
    yield "close", lambda: (setattr(window.keeper, "_kept", window.keeper._work()), commands["new_workspace"].trigger())


def stalls_of(window: Window, opening: Callable[[], None]) -> dict[str, float]:
    def is_over() -> bool:
        for player in window.session.players:
            if player.is_playing and player.step_count > _RUN_STEPS:
                player.pause()
        return window.is_idle

    stalls: dict[str, float] = {}
    for name, act in actions(window, opening):
        stall = longest_stall(lambda act=act: (act(), wait_until(is_over, 20)))
        stalls[name] = max(stall, stalls.get(name, 0))
    return stalls


def run(device: str) -> Iterator[Row]:
    chosen = os.environ.get("EIGENSCOPE_LABS", " ".join(LABS)).split()
    with tempfile.TemporaryDirectory() as folder, opened_window(device) as window:

        def ask(parent: object, title: str, suggested: Path) -> Path:
            return Path(folder, suggested.name)

        with patch("eigenscope.exporting.ask_save_path", ask), patch("eigenscope.keeping.ask_save_path", ask):
            for name, (size, make, settings) in large_inputs(Path(folder)).items():
                for title in ("sample", size) if name in chosen else ():
                    lab = LABS[name]
                    given = (
                        (SAMPLE, None) if title == "sample" else (lab.source(str(make())), lab.settings.of(**settings))
                    )
                    stalls = stalls_of(window, lambda lab=lab, given=given: window.show_lab(lab, *given))
                    over = ", ".join(f"{act} {1000 * took:.0f}" for act, took in stalls.items() if took > GOAL)
                    note = f"{sum(took <= GOAL for took in stalls.values())} of {len(stalls)} within it; {over}"
                    yield Row(f"{lab.title}, {title}", max(stalls.values()), "the goal", GOAL, 1, note.rstrip("; "))
