"""Every command of the window, as a table."""

from collections.abc import Callable
from functools import partial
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
    owner: str = ""  # the window's part whose method it is


COMMANDS = (
    Command("open", "&File", "&Open…", (_Key.Open,), owner="opener"),
    Command("open_file", "&File", "Open &File…", owner="opener"),
    Command("open_folder", "&File", "Open Fol&der…", ("Ctrl+Shift+O",), owner="opener"),
    Command("open_model", "&File", "Open &Model…", ("Ctrl+Shift+M",), owner="opener"),
    Command("open_sample", "&File", "Open &Sample", owner="opener"),
    Command("new_workspace", "&File", "&New Workspace", ("Ctrl+N",), starts_section=True, owner="keeper"),
    Command("open_workspace", "&File", "Open &Workspace…", ("Ctrl+Alt+O",), owner="keeper"),
    Command("save_workspace", "&File", "Sa&ve Workspace", ("Ctrl+S",), owner="keeper"),
    Command("save_workspace_as", "&File", "Save Workspace &As…", ("Ctrl+Shift+S",), owner="keeper"),
    Command("locate_files", "&File", "&Locate Missing Files…", owner="keeper"),
    Command("save_picture", "&File", "Save &Picture…", ("Ctrl+E",), starts_section=True, owner="exporter"),
    Command("quit", "&File", "&Quit", ("Ctrl+Q",), starts_section=True),
    Command("undo", "&Edit", "&Undo", (_Key.Undo,)),
    Command("redo", "&Edit", "&Redo", ("Ctrl+Shift+Z", "Ctrl+Y")),
    Command("copy_picture", "&Edit", "Copy P&icture", ("Ctrl+Shift+C",), starts_section=True, owner="exporter"),
    Command("copy_command", "&Edit", "Copy as Co&mmand", owner="exporter"),
    Command("paste", "&Edit", "&Paste a Table or Text", (_Key.Paste,), owner="opener"),
    Command("reset_settings", "&Edit", "Reset &Settings", starts_section=True),
    Command("escape", "&Edit", "&Cancel or Deselect", ("Esc",)),
    Command("show_palette", "&View", "&Command Palette…", ("Ctrl+K", "Ctrl+Shift+P")),
    Command("present", "&View", "Pre&sentation Mode", ("F5",), owner="appearance"),
    Command("next_panel", "&View", "&Next Panel", ("F6",)),
    Command("reset_zoom", "&View", "Reset &Zoom", ("Ctrl+0",)),
    Command("reset_layout", "&View", "&Reset Layout"),
    Command("rewind", "&Run", "&Rewind", ("Ctrl+,",), "rewind"),
    Command("play", "&Run", "&Play or Pause", ("Ctrl+P", "Space"), "play"),
    Command("step", "&Run", "&Step", ("Ctrl+.",), "step"),
    Command("start_tour", "&Lesson", "&Tour of This Lab", ("Ctrl+T",), owner="teacher"),
    Command("add_view", "&Lesson", "&Add This View to My Lesson…", ("Ctrl+L",), starts_section=True, owner="teacher"),
    Command("edit_lesson", "&Lesson", "&Edit My Lesson…", owner="teacher"),
    Command("play_lesson", "&Lesson", "&Play My Lesson", ("Ctrl+Shift+L",), owner="teacher"),
    Command("fetch_lesson", "&Lesson", "&Fetch for Offline Use", owner="teacher"),
    Command("next_step", "&Lesson", "&Next Step", ("PgDown",), starts_section=True, owner="teacher"),
    Command("previous_step", "&Lesson", "Pre&vious Step", ("PgUp",), owner="teacher"),
    Command("end_lesson", "&Lesson", "En&d the Lesson", owner="teacher"),
    Command("show_shortcuts", "&Help", "&Mouse and Keys", ("F1",)),
    Command("show_about", "&Help", "&About Eigenscope"),
)


def install(window: QMainWindow) -> tuple[dict[str, QAction], dict[str, QMenu]]:
    actions, menus = {}, {}
    for command in COMMANDS:
        if command.menu not in menus:
            menus[command.menu] = window.menuBar().addMenu(command.menu)
        if command.starts_section:
            menus[command.menu].addSeparator()
        handler = getattr(getattr(window, command.owner) if command.owner else window, command.name)
        action = actions[command.name] = menus[command.menu].addAction(command.text, partial(_call, handler))
        window.addAction(action)  # so that its keys work while the menu bar is hidden
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        if command.icon:
            action.setIcon(theme.icon(command.icon))
    return actions, menus


def _call(handler: Callable[[], object], *_: object) -> None:
    """Without the argument that says whether the action is checked."""
    handler()


def shortcuts_text(actions: dict[str, QAction]) -> str:
    mouse = [
        "Click a number to see its arithmetic in the Inspector.",
        "Drag to pan or orbit; right-drag to pan a 3D view.",
        "Scroll to zoom; double-click to see everything again.",
        "Up and Down nudge a number in the settings.",
        "In a drawing, arrows move a pointer, Shift drags it, Enter clicks, and + and − zoom.",
        "",
    ]
    native = QKeySequence.SequenceFormat.NativeText
    keys = [
        f"{action.shortcut().toString(native)}\t{action.iconText()}"
        for action in actions.values()
        if action.shortcuts()
    ]
    return "\n".join(mouse + keys)
