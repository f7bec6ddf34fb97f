"""The first rows of a table as it was understood, with a choice of role above each column."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QScrollArea, QWidget

from eigenscope.engine.preview import Preview
from eigenscope.engine.settings import Spec

from .text import label

_MARKS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SEPARATORS = {mark: f"separated by {name}" for mark, name in _MARKS.items()}
_MOST_COLUMNS = 40


class Columns(QScrollArea):
    chosen = Signal(dict)  # settings

    def __init__(self, specs: Sequence[Spec]) -> None:
        super().__init__()
        self._roles = [spec for spec in specs if spec.style.is_column]
        self._shown: object = None
        self._titles: Mapping[str, object] = {}
        self.pickers: list[QComboBox] = []
        self.setWidgetResizable(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()

    def display(self, preview: Preview | None, values: Mapping[str, object]) -> None:
        """`values` has each role's column by its title."""
        self.setVisible(preview is not None)
        self._titles = {spec.name: values.get(spec.name) for spec in self._roles}
        if preview is None or (preview, self._titles) == self._shown:
            return
        self._shown, self.pickers, content = (preview, self._titles), [], QWidget()
        grid = QGridLayout(content)
        grid.setContentsMargins(10, 5, 10, 5)
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(14)
        titles = preview.titles[:_MOST_COLUMNS]
        for column, title in enumerate(titles):
            if self._roles and not preview.meaning:
                picker = QComboBox()
                picker.setAccessibleName(f"Role of column {title}")
                picker.addItems(
                    [preview.uses[column] if preview.uses else "not used", *(spec.title for spec in self._roles)]
                )
                roles = (
                    index for index, held in enumerate(self._titles.values(), 1) if str(held).lower() == title.lower()
                )
                picker.setCurrentIndex(next(roles, 0))
                picker.activated.connect(partial(self._on_role, title))
                self.pickers.append(picker)
                grid.addWidget(picker, 0, column)
            grid.addWidget(label(title[:40] if preview.has_header else f"column {title}", "group"), 1, column)
            for row, cells in enumerate(preview.rows, 2):
                grid.addWidget(label(" ".join(cells[column].split())[:40]), row, column)
        header = "a header" if preview.has_header else "no header"
        about = f"{preview.count:,} rows and {header}"
        about = "\n".join(filter(None, [about, _SEPARATORS.get(preview.separator), preview.meaning]))
        grid.addWidget(
            label(about, "muted"), 0, len(titles), 3, 1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
        )
        grid.setColumnStretch(len(titles), 1)
        if old := self.takeWidget():
            old.deleteLater()  # one of its pickers may be why we are here
        self.setWidget(content)
        self.setFixedHeight(content.sizeHint().height() + 8)

    def _on_role(self, title: str, index: int) -> None:
        """The role that the column had goes to the column that had the new role."""
        wanted = self._roles[index - 1].name if index else None
        given_up = self._titles.get(wanted or "")
        changes = {name: given_up for name, held in self._titles.items() if str(held).lower() == title.lower()}
        changes |= {wanted: title} if wanted else {}
        for spec in self._roles:
            if spec.style.switch and spec.name in changes:
                changes[spec.style.switch] = None if changes[spec.name] else False
        self._shown = None
        self.chosen.emit(changes)
