"""The result for a graph with no nodes."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..checks import Check
from ..explanation import Explanation, Selection
from ..progress import Progress, silent
from ..result import Result
from ..settings import FormHints
from .settings import GraphSettings


class NoNodes(Result):
    """A graph that is yet to be drawn."""

    device = torch.device("cpu")
    caption = "An empty graph"

    def __init__(self, settings: GraphSettings) -> None:
        self.settings = settings

    def summary(self) -> dict[str, Any]:
        return {"nodes": 0, "edges": 0, "top": []}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"nodes": np.empty(0, str), "pagerank": np.empty(0)}

    def checks(self, progress: Progress = silent) -> list[Check]:
        return []

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        return Explanation("No nodes yet", [])

    def holds(self, selection: Selection) -> bool:
        return False

    def hints(self) -> FormHints:
        return FormHints({"view": self.settings.topic}, unused=frozenset({"clusters", "steps", "colour", "restart"}))
