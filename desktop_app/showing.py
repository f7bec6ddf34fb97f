"""Opens the window on a caller's value, inside the caller's process."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .display import DisplayError, application
from .engine.errors import InputError
from .engine.formats import is_workspace
from .engine.sources import SAMPLE, Source
from .labs import LABS, Lab, lab_called, labs_for
from .values import apart, is_model, lab_for, source_of, tokens_for

if TYPE_CHECKING:
    from .window import Window

_OPEN: list["Window"] = []  # or a window whose caller keeps no hold on it would be collected
_NUDGE_MS = 200
_PROBE = "from eigenscope.display import probe; probe()"


def show(
    value: Any,
    name: str | None,
    labels: Sequence[object] | None,
    tokenizer: Any,
    block: bool | None,
    device: str,
    values: dict[str, Any],
) -> "Window":
    labs, source = _opening(value, name, labels, tokenizer)
    if values and not labs:
        raise InputError("a workspace has its own settings")
    fitting = [lab for lab in labs if values.keys() <= lab.settings.model_fields.keys()] or labs[:1]
    labs, settings = (fitting[:1], fitting[0].settings.of(**values)) if values else (labs, None)
    _require_display()
    application()
    from PySide6.QtCore import QEventLoop, Qt

    from .launch import open_window

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    is_blocking = not (shell or hasattr(sys, "ps1") or sys.flags.interactive) if block is None else block
    window = open_window(labs, source, settings, device, is_guest=True)
    _OPEN.append(window)
    window.closed.connect(lambda: _OPEN.remove(window), Qt.ConnectionType.QueuedConnection)
    if is_blocking:
        loop = QEventLoop()
        window.closed.connect(loop.quit, Qt.ConnectionType.QueuedConnection)
        loop.exec()
        return window
    window.tuning.stop()
    if shell:
        _share_with(shell, window)
    return window


def _opening(value: Any, name: str | None, labels: Any, tokenizer: Any) -> tuple[list[Lab], Source]:
    if value is None:
        return [lab_called(name or "mvp")], SAMPLE
    if isinstance(value, str | Path):
        if labels is not None or tokenizer is not None:
            raise InputError("a list of labels or a tokenizer goes with a value in memory, not with a file")
        if name:
            return [lab_called(name)], lab_called(name).source(str(value))
        source = Source.model(str(value))
        return [] if is_workspace(source) else labs_for(source), source
    own = apart(value, tokenizer)
    if tokenizer is not None and not is_model(own):
        labels = tokens_for(own, labels, tokenizer)
    lab = lab_called(name or lab_for(value if hasattr(value, "weight") else own, labels is not None))
    source = source_of(own, lab.name, labels, _name_of(value))
    if not (lab.takes_models if is_model(own) else lab.accepts(source)):
        others = ", ".join(
            other.name for other in LABS.values() if (other.takes_models if is_model(own) else other.accepts(source))
        )
        raise InputError(f"the {lab.name} lab does not take this {source.name}; these do: {others or 'none'}")
    return [lab], source


def _name_of(value: Any) -> str:
    return type(value[0] if isinstance(value, tuple) and is_model(value) else value).__name__


def _require_display() -> None:
    """Qt ends the process if it cannot start, and a notebook would lose all it holds. So another tries first."""
    widgets = sys.modules.get("PySide6.QtWidgets")
    if sys.platform == "linux" and not (widgets and widgets.QApplication.instance()):
        tried = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, text=True, check=False)
        if "eigenscope: " in tried.stderr:
            raise DisplayError(tried.stderr.partition("eigenscope: ")[2].strip())


def _share_with(shell: Any, window: "Window") -> None:
    """IPython turns Qt's event loop between cells. While a cell runs, Python is as its owner set it up."""
    if not str(shell.active_eventloop).startswith("qt"):
        shell.enable_gui("qt")
    if loop := getattr(application(), "qt_event_loop", None):
        # Jupyter's kernel can enter Qt's loop with a cell half taken in, and would wait there for the next message.
        from PySide6.QtCore import QTimer

        (nudge := QTimer(window, interval=_NUDGE_MS)).timeout.connect(loop.quit)
        window.closed.connect(nudge.stop)
        nudge.start()
    hooks = {"pre_run_cell": lambda _: window.tuning.stop(), "post_run_cell": lambda _: window.tuning.start()}
    for event, hook in hooks.items():
        shell.events.register(event, hook)
    window.closed.connect(lambda: [shell.events.unregister(event, hook) for event, hook in hooks.items()])
