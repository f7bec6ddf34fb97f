"""Every command of the window, as a table."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from .widgets import theme

_Key = QKeySequence.StandardKey


class Command(NamedTuple):
    name: str
    menu: str
    text: str
    keys: tuple[str | _Key, ...] = ()
    icon: str = ""
    starts_section: bool = False


COMMANDS = (
    Command("open", "&File", "&Open…", (_Key.Open,)),
    Command("open_file", "&File", "Open &File…"),
    Command("open_folder", "&File", "Open Fol&der…", ("Ctrl+Shift+O",)),
    Command("open_model", "&File", "Open &Model…", ("Ctrl+Shift+M",)),
    Command("open_sample", "&File", "Open &Sample"),
    Command("save_picture", "&File", "Save &Picture…", ("Ctrl+E",), starts_section=True),
    Command("close", "&File", "&Quit", ("Ctrl+Q",), starts_section=True),
    Command("undo", "&Edit", "&Undo", (_Key.Undo,)),
    Command("redo", "&Edit", "&Redo", ("Ctrl+Shift+Z", "Ctrl+Y")),
    Command("paste", "&Edit", "&Paste a Table or Text", (_Key.Paste,), starts_section=True),
    Command("reset_settings", "&Edit", "Reset &Settings", starts_section=True),
    Command("escape", "&Edit", "&Cancel or Deselect", ("Esc",)),
    Command("reset_zoom", "&View", "Reset &Zoom", ("Ctrl+0",)),
    Command("reset_layout", "&View", "&Reset Layout"),
    Command("rewind", "&Run", "&Rewind", ("Ctrl+,",), "rewind"),
    Command("play", "&Run", "&Play or Pause", ("Ctrl+P", "Space"), "play"),
    Command("step", "&Run", "&Step", ("Ctrl+.",), "step"),
    Command("show_shortcuts", "&Help", "&Mouse and Keys", ("F1",)),
    Command("show_about", "&Help", "&About Eigenscope"),
)


def install(
    window: QMainWindow, handler: Callable[[str], Callable[[], object]]
) -> tuple[dict[str, QAction], dict[str, QMenu]]:
    actions, menus = {}, {}
    for command in COMMANDS:
        if command.menu not in menus:
            menus[command.menu] = window.menuBar().addMenu(command.menu)
        if command.starts_section:
            menus[command.menu].addSeparator()
        action = actions[command.name] = menus[command.menu].addAction(command.text, handler(command.name))
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        if command.icon:
            action.setIcon(theme.icon(command.icon))
    return actions, menus


def shortcuts_text(actions: dict[str, QAction]) -> str:
    mouse = [
        "Click a number to see its arithmetic in the Inspector.",
        "Drag to pan or orbit; right-drag to pan a 3D view.",
        "Scroll to zoom; double-click to see everything again.",
        "Up and Down nudge a number in the settings.",
        "",
    ]
    native = QKeySequence.SequenceFormat.NativeText
    keys = [
        f"{action.shortcut().toString(native)}\t{action.iconText()}"
        for action in actions.values()
        if action.shortcuts()
    ]
    return "\n".join(mouse + keys)
