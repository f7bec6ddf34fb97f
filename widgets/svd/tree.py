"""A model's tensors as a tree that can be searched."""

import re
from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from eigenscope.engine.figures import Listing, listing
from eigenscope.engine.names import natural_key

_NAME = Qt.ItemDataRole.UserRole


class TensorTree(QWidget):
    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._shapes: Mapping[str, tuple[int, ...]] = {}
        self.leaves: dict[str, QTreeWidgetItem] = {}
        self._branches: dict[str, QTreeWidgetItem] = {}
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setIndentation(12)
        self.tree.setHeaderHidden(True)
        self.tree.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.search.textChanged.connect(self._filter)
        self.tree.itemClicked.connect(self._on_item)
        self.tree.itemActivated.connect(self._on_item)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 0, 4, 0)
        column.addWidget(self.search)
        column.addWidget(self.tree)

    def numbers(self) -> Listing:
        return listing(
            ("tensor", "shape"), [(name, " × ".join(map(str, shape))) for name, shape in self._shapes.items()]
        )

    def display(self, shapes: Mapping[str, tuple[int, ...]], chosen: str) -> None:
        if shapes != self._shapes:
            self._shapes, self.leaves, self._branches = shapes, {}, {}
            self.tree.clear()
            for name in sorted(shapes, key=natural_key):
                *path, last = re.split(r"(?<=\d)\.|\.(?=\d)", name)  # a level for each numbered block
                parent = self.tree.invisibleRootItem()
                for depth, part in enumerate(path, 1):
                    if (key := ".".join(path[:depth])) not in self._branches:
                        self._branches[key] = QTreeWidgetItem(parent, [part])
                    parent = self._branches[key]
                leaf = self.leaves[name] = QTreeWidgetItem(
                    parent, [last.removesuffix(".weight"), "×".join(map(str, shapes[name]))]
                )
                leaf.setData(0, _NAME, name)
            self._filter(self.search.text())
        if chosen in self.leaves:
            self.tree.setCurrentItem(self.leaves[chosen])

    def _filter(self, text: str) -> None:
        words = text.lower().split()
        for name, leaf in self.leaves.items():
            leaf.setHidden(not all(word in name.lower() for word in words))
        for branch in reversed(self._branches.values()):
            branch.setHidden(all(child.isHidden() for at in range(branch.childCount()) if (child := branch.child(at))))
            branch.setExpanded(bool(words) or branch.isExpanded())

    def _on_item(self, item: QTreeWidgetItem) -> None:
        if name := item.data(0, _NAME):
            self.picked.emit(name)
