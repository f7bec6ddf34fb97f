"""The list of labs. A lab's engine and panels are imported when it is first used."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

from .engine import formats
from .engine.attention.settings import AttentionSettings
from .engine.embeddings.settings import EmbeddingsSettings
from .engine.errors import InputError
from .engine.faces.settings import FacesSettings
from .engine.gemm.settings import GemmSettings
from .engine.graph.settings import GraphSettings
from .engine.labelled import Labelled
from .engine.mvp.settings import MvpSettings
from .engine.network.settings import NetworkSettings
from .engine.progress import Progress
from .engine.ratings.settings import RatingsSettings
from .engine.rope.settings import RopeSettings
from .engine.settings import Settings
from .engine.sources import Packed, Source
from .engine.svd.settings import MatrixSettings

if TYPE_CHECKING:
    from .engine.context import Context
    from .engine.result import Result

_IMPORTING = threading.Lock()  # torch's circular imports break when two threads run them at once


def importing() -> AbstractContextManager[object]:
    """Around a first import of torch, on any thread."""
    return _IMPORTING


@dataclass(frozen=True)
class Lab:
    name: str
    title: str
    summary: str
    settings: type[Settings]
    reads: Callable[[Source], bool]
    opens: Literal["file", "folder", "model"]
    input_help: str
    patterns: tuple[str, ...] = ()  # for the file dialog
    suggested_models: tuple[str, ...] = ()
    capture_help: str = ""  # of --capture, in a lab that has it
    downloads: tuple[str, ...] = ()
    folder: str = ""  # of its engine and its panels, if that is not its name
    takes: Callable[[Labelled], bool] = lambda matrix: False

    @property
    def takes_models(self) -> bool:
        """Live ones; the matrix lab reads a model's files."""
        return bool(self.suggested_models) and self.name != "matrix"

    def accepts(self, source: Source) -> bool:
        source = unpacked(source)
        return self.takes(source.value) if isinstance(source.value, Labelled) else self.reads(source)

    def source(self, location: str) -> Source:
        if location in self.downloads and not Path(location).exists():
            return Source("download", location)
        return Source.model(location) if self.suggested_models else Source.at(location)

    def engine(self) -> ModuleType:
        with importing():
            return import_module(f"eigenscope.engine.{self.folder or self.name}.lab")

    def panels(self) -> ModuleType:
        """For the GUI thread only: PySide sets up a class on first use, and crashes if that happens on a worker."""
        return import_module(f"eigenscope.widgets.{self.folder or self.name}.view")

    def preload(self) -> None:
        """Import, on a worker, the slow libraries that the panels need and that leave Qt alone."""
        self.engine()
        with importing():
            for name in ("vispy.gloo", "vispy.app", "OpenGL.GL", "cmap", "eigenscope.engine.products"):
                import_module(name)

    def compute(self, source: Source, settings: Settings, context: "Context") -> "Result":
        given = source
        source = context.stage("source", given, "load", lambda: unpacked(given))
        if isinstance(held := source.value, Labelled) and not self.takes(held):
            raise InputError(f"the {self.name} lab takes {self.input_help}, not this {held.size_text} matrix")
        if source.kind == "memory" and not (self.suggested_models or self.accepts(source)):
            raise InputError(f"the {self.name} lab takes {self.input_help}, not a {source.location}")
        try:
            result: Result = self.engine().compute(source, settings, context)
        except InputError as error:
            if isinstance(given.value, Packed):  # the path of its copy means nothing to the user
                error.args = (str(error).replace(str(given.value.path), given.name),)
            raise
        return result

    def picture(
        self, source: Source, settings: Settings, device: str, progress: Progress, stages: dict[str, Any]
    ) -> tuple["Result", float]:
        """On a worker: the result with all that its panels need, and the seconds of maths that it took."""
        self.preload()
        from .engine.context import Context
        from .engine.devices import resolve

        context = Context(resolve(device), progress, pictures=True, stages=stages)
        return self.compute(source, settings, context), context.seconds["compute"]


def unpacked(source: Source) -> Source:
    """As the engines take it: an exported matrix in memory again, and a packed file on disk."""
    if isinstance(source.value, Packed):
        source = Source.at(source.value.path)
    if formats.is_labelled(source):
        with importing():
            from .engine.readers.labelled import read_labelled
        return Source.holding(read_labelled(source.path))
    return source


_SMOLLM = "HuggingFaceTB/SmolLM2-135M"

LABS = {
    lab.name: lab
    for lab in (
        Lab(
            "mvp",
            "MVP",
            "a mesh through the model, view and projection matrices",
            MvpSettings,
            formats.is_mesh,
            "file",
            "an OBJ, PLY, STL, OFF, glTF or XYZ mesh",
            tuple(f"*{suffix}" for suffix in formats.MESH_SUFFIXES),
            takes=lambda matrix: matrix.shape[1] == 3,
        ),
        Lab(
            "attention",
            "Attention",
            "one head of a transformer on your text",
            AttentionSettings,
            lambda source: formats.is_model(source) or formats.is_tensor_file(source),
            "model",
            "a Hugging Face model's name or folder, an adapter, a capture, or your own tensors",
            tuple(f"*{suffix}" for suffix in formats.TENSOR_SUFFIXES),
            suggested_models=(
                "openai-community/gpt2",
                "google-bert/bert-base-uncased",
                _SMOLLM,
                "google-t5/t5-small",
                "facebook/dinov2-small",
            ),
            capture_help="Saves what opens without the model.",
            takes=lambda matrix: matrix.is_adjacency and not (matrix.is_sparse or matrix.image_shape),
        ),
        Lab(
            "rope",
            "RoPE",
            "rotary and sinusoidal positions",
            RopeSettings,
            formats.is_config,
            "file",
            "a model's name, folder or config.json",
            ("*.json",),
            (_SMOLLM, "openai-community/gpt2", "google-bert/bert-base-uncased"),
        ),
        Lab(
            "faces",
            "Faces",
            "eigenfaces, and recognition with them",
            FacesSettings,
            formats.is_image_set,
            "folder",
            "a folder or zip file of face images, or an .npy, .npz or .mat file of them",
            ("*.zip", "*.npy", "*.npz", "*.mat"),
            downloads=("olivetti",),
            takes=lambda matrix: bool(matrix.image_shape) and not matrix.is_image and matrix.shape[0] > 1,
        ),
        Lab(
            "graph",
            "Graph",
            "PageRank and spectral clusters",
            GraphSettings,
            formats.is_graph,
            "file",
            "an edge list, an adjacency matrix, or GML, GraphML, GEXF, Pajek or node-link JSON",
            takes=lambda matrix: matrix.is_adjacency or matrix.shape[0] > 2,
        ),
        Lab(
            "embeddings",
            "Embeddings",
            "embeddings and tables in their principal components, with exact neighbours",
            EmbeddingsSettings,
            formats.is_embeddings,
            "file",
            "a model, word vectors, an array, a table, or lines of text",
            suggested_models=("openai-community/gpt2", "google-bert/bert-base-uncased", _SMOLLM),
            takes=lambda matrix: min(matrix.shape) > 1,
        ),
        Lab(
            "network",
            "Network",
            "a multilayer network as it learns, forward and backward",
            NetworkSettings,
            formats.is_data_set,
            "file",
            "MNIST's IDX files, a table with a target column, or a WAV file",
            capture_help="Saves the trained weights, which --weights loads.",
            takes=lambda matrix: matrix.classes is not None,
        ),
        Lab(
            "matrix",
            "Matrix",
            "the SVD: low rank, least squares and LoRA",
            MatrixSettings,
            formats.is_matrix,
            "file",
            "an image, an array, a table, Matrix Market, a model or a LoRA adapter",
            suggested_models=("openai-community/gpt2", _SMOLLM),
            folder="svd",
            takes=lambda matrix: True,
        ),
        Lab(
            "ratings",
            "Ratings",
            "recommendations by matrix factorisation",
            RatingsSettings,
            formats.is_ratings,
            "file",
            "MovieLens files, or a table of users, items and ratings",
            downloads=("movielens",),
            takes=lambda matrix: matrix.is_sparse,
        ),
        Lab(
            "gemm",
            "GEMM",
            "the matrix product, animated and measured",
            GemmSettings,
            formats.is_config,
            "file",
            "a model's name, folder or config.json",
            ("*.json",),
            ("openai-community/gpt2", _SMOLLM),
        ),
    )
}


def lab_called(name: str) -> Lab:
    if name not in LABS:
        raise InputError(f"there is no lab {name!r}; the labs are {', '.join(LABS)}")
    return LABS[name]


def labs_for(source: Source) -> list[Lab]:
    """Every lab that takes the source; at least one."""
    opened = unpacked(source)
    if fitting := [lab for lab in LABS.values() if lab.accepts(opened)]:
        return fitting
    kinds = "; ".join(lab.input_help for lab in LABS.values())
    raise InputError(f"{source.location}: no lab opens this. The labs take {kinds}")
