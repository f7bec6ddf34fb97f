"""What the window remembers between runs."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings

_MOST_RECENT = 10


class Preferences:
    def __init__(self, path: Path | None = None) -> None:
        ini = QSettings.Format.IniFormat
        self._store = (
            QSettings(str(path), ini) if path else QSettings(ini, QSettings.Scope.UserScope, "Eigenscope", "Eigenscope")
        )

    @property
    def recovery_folder(self) -> Path:
        return Path(self._store.fileName()).with_name("recovery")

    def text(self, key: str, default: str = "") -> str:
        value = self._store.value(key)
        return value if isinstance(value, str) else default

    def state(self, key: str) -> bytes | None:
        value = self._store.value(key)
        return bytes(value.data()) if isinstance(value, QByteArray) else None

    def keep(self, key: str, value: str | bytes) -> None:
        self._store.setValue(key, QByteArray(value) if isinstance(value, bytes) else value)

    def recent(self) -> list[tuple[str, str]]:
        """Lab names and locations, newest first."""
        entries: Any = self._store.value("recent", [], list)
        return [(lab, location) for lab, _, location in (str(entry).partition(":") for entry in entries)]

    def add_recent(self, lab: str, location: str) -> None:
        entries = dict.fromkeys([(lab, location), *self.recent()])
        self._store.setValue("recent", [f"{name}:{place}" for name, place in entries][:_MOST_RECENT])

    def clear_recent(self) -> None:
        self._store.remove("recent")

    def flush(self) -> None:
        self._store.sync()
