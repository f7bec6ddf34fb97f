"""From a mesh and a camera to clip coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..checks import Check
from ..context import Context
from ..devices import precise, require_memory, to_host
from ..errors import InputError
from ..exchange import dense_of, of_values
from ..explanation import Explanation, Selection, counted
from ..labelled import Labelled
from ..progress import Progress, silent
from ..readers.mesh import read_mesh
from ..readers.polygons import MeshFile
from ..result import Result, relative_error
from ..runs import Animation
from ..settings import FormHints
from ..sources import Source
from .diagnosis import diagnose
from .drawable import Drawable, drawable
from .explain_matrix import explain_entry, explain_whole
from .explain_vertex import explain_vertex
from .mesh import Mesh
from .morph import STEPS_PER_SPACE
from .pasted import looks_transposed, parse_matrix, parse_vertices, transposed_message
from .pipeline import PASTED, PLANES, SPACES, Pipeline
from .sample import trefoil
from .settings import MvpSettings
from .transforms import transform

WHOLE = -1  # as a selection's row: the matrix, and not one entry
_PROBES = 4096
_MODEL = {"translate", "rotate_by", "rotate", "axis", "angle", "scale", "model_order"}
_VIEW = {"eye", "target", "up"}
_LENS = {"projection", "fov", "height", "near", "far", "infinite_far"}
_REPLACED = dict(zip(PASTED, (_MODEL, _VIEW, _LENS, {*_MODEL, *_VIEW, *_LENS, "order", "camera"}), strict=True))


@dataclass(frozen=True)
class MvpResult(Result):
    mesh: Mesh
    pipeline: Pipeline
    drawable: Drawable | None
    clip: Tensor | None  # (n, 4); left to the vertex shader when the result is drawn

    @property
    def device(self) -> torch.device:
        return self.mesh.local.device

    @property
    def caption(self) -> str:
        pasted = "pasted " if self.pipeline.settings.vertices else ""
        return f"{len(self.mesh.local):,} {pasted}vertices · {counted(len(self.mesh.faces), 'triangle')}"

    @property
    def notes(self) -> Sequence[str]:
        settings = self.pipeline.settings
        return [
            transposed_message(name)
            for name in PASTED
            if (text := getattr(settings, name)) and looks_transposed(parse_matrix(text, settings.major, name))
        ]

    @property
    def probes(self) -> slice:
        """Vertices spread evenly through the file, for the self-checks."""
        return slice(None, None, -(-len(self.mesh.local) // _PROBES))

    def vertex_rows(self, vertices: Tensor, space: str) -> list[tuple[int, float, float, float, float, str]]:
        """Each vertex's number, its coordinates in a space, and the planes that clip it."""
        local = self.mesh.local[vertices]
        columns = (vertices, self.pipeline.coordinates(local, space), self.pipeline.outside(local))
        return [
            (index, x, y, z, w, ", ".join(plane for plane, clips in zip(PLANES, outside, strict=True) if clips))
            for index, (x, y, z, w), outside in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def vertex_order(self, space: str, column: int, descending: bool) -> Tensor:
        """Every vertex, sorted by a column of `vertex_rows`."""
        local = self.mesh.local
        if column == 0:
            keys = torch.arange(len(local), device=self.device)
        elif column < 5:
            keys = self.pipeline.coordinates(local, space)[:, column - 1].contiguous()
        else:
            keys = (self.pipeline.outside(local) << torch.arange(len(PLANES), device=self.device)).sum(1)
        return keys.argsort(descending=descending, stable=True)

    def summary(self) -> dict[str, Any]:
        found = diagnose(self.pipeline, self.mesh)
        return {
            "vertices": len(self.mesh.local),
            "triangles": len(self.mesh.faces),
            "cameras": len(self.mesh.cameras),
            "diagnosis": found and {"cause": found.cause, "message": found.message, "fix": found.changes},
        }

    def facts(self) -> dict[str, Any]:
        pipeline, local = self.pipeline, self.mesh.local[self.probes]
        return {
            **{name: getattr(pipeline, name).tolist() for name in ("model", "view", "projection")},
            "clipped_share": float(pipeline.outside(local).any(1).float().mean()),
            "w_range": [float(end) for end in pipeline.coordinates(local, "clip")[:, 3].aminmax()],
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        pipeline = self.pipeline
        clip = transform(pipeline.combined, self.mesh.local) if self.clip is None else self.clip
        ndc = clip[:, :3] / clip[:, 3:]
        tensors = {
            "local": self.mesh.local,
            "faces": self.mesh.faces,
            "model": pipeline.model,
            "view": pipeline.view,
            "projection": pipeline.projection,
            "clip": clip,
            "ndc": ndc,
            "window": transform(pipeline.viewport[:3], ndc),
        }
        return {name: to_host(tensor) for name, tensor in tensors.items()}

    def checks(self, progress: Progress = silent) -> list[Check]:
        pipeline, local = self.pipeline, self.mesh.local[self.probes]
        points = np.column_stack([to_host(local), np.ones(len(local))])
        for _, matrix in pipeline.factors:
            points = points @ to_host(matrix).T
        error = relative_error(transform(pipeline.combined, local).cpu(), torch.from_numpy(points))
        method = f"One product with P·V·M against M, V and P in turn in NumPy, on {len(local):,} vertices."
        return [Check("matches three separate steps", method, error, 1e-6)]

    def shader_check(self, read_back: NDArray[Any]) -> Check:
        """`read_back` holds the clip coordinates that the vertex shader gave the probes."""
        ours = transform(self.pipeline.combined, self.mesh.local[self.probes]).cpu()
        method = f"Clip coordinates of {len(ours):,} vertices, read back from the vertex shader, against torch's."
        return Check("matches the shader", method, relative_error(torch.from_numpy(read_back), ours), 1e-5)

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        if selection is None:
            pasted = [name for name in PASTED if getattr(self.pipeline.settings, name)]
            item = pasted[-1].removesuffix("_matrix").replace("mvp", "combined") if pasted else "vertex"
            selection = Selection(item, WHOLE if pasted else 0)
        if selection.item == "vertex":
            return explain_vertex(self.pipeline, self.mesh, selection.row)
        if selection.row == WHOLE:
            return explain_whole(self.pipeline, selection.item)
        return explain_entry(self.pipeline, selection.item, selection.row, selection.column)

    def holds(self, selection: Selection) -> bool:
        if selection.item == "vertex":
            return 0 <= selection.row < len(self.mesh.local)
        return (
            selection.item in ("model", "view", "projection", "combined") and max(selection.row, selection.column) < 4
        )

    def hints(self) -> FormHints:
        settings, chosen = self.pipeline.settings, self.pipeline.chosen
        unused = {"rotate"} if chosen.rotate_by == "axis" else {"axis", "angle"}
        unused |= {"fov", "infinite_far"} if chosen.projection == "orthographic" else {"height"}
        unused |= {"far"} if chosen.infinite_far and chosen.projection == "perspective" else set()
        unused |= set() if self.mesh.cameras else {"camera"}
        unused |= set() if settings.vertices else {"vertices_as"}
        unused = unused.union(*(replaced for name, replaced in _REPLACED.items() if getattr(settings, name)))
        return FormHints(dict(chosen), unused=frozenset(unused))

    def sendable(self) -> Sequence[Labelled]:
        titles = {"combined": "P·V·M", "model": "M, model", "view": "V, view", "projection": "P, projection"}
        matrices = [of_values(title, getattr(self.pipeline, name), is_signed=True) for name, title in titles.items()]
        return [*matrices, of_values("Vertices", self.mesh.local, columns=list("xyz"), is_signed=True)]

    def runs(self) -> list[Animation]:
        return [self.animation]

    @property
    def animation(self) -> Animation:
        return Animation("spaces", "Local to window", (len(SPACES) - 1) * STEPS_PER_SPACE, 0.04, STEPS_PER_SPACE)


def compute(source: Source, settings: MvpSettings, context: Context) -> MvpResult:
    def load() -> Mesh:
        context.progress("Reading the mesh", None)
        if isinstance(source.value, Labelled):
            file = _points(source.value, context.progress)
        else:
            file = trefoil() if source.kind == "sample" else read_mesh(source.path)
        require_memory(100 * len(file.vertices) + 40 * len(file.faces), context.device, "this mesh")
        return Mesh.of(file, precise(context.device))

    if text := settings.vertices:
        key = (text, settings.vertices_as)
        mesh = context.stage("pasted", key, "load", lambda: Mesh.of(parse_vertices(*key), precise(context.device)))
    else:
        mesh = context.stage("mesh", source, "load", load)
    with context.timed("compute"):
        pipeline = Pipeline.of(settings, mesh)
        if not context.pictures:
            return MvpResult(mesh, pipeline, None, transform(pipeline.combined, mesh.local))
    return MvpResult(
        mesh, pipeline, context.stage("drawable", mesh, "picture", lambda: drawable(mesh, context.progress)), None
    )


def _points(matrix: Labelled, progress: Progress) -> MeshFile:
    points = to_host(dense_of(matrix, progress)).astype(float)
    if not np.isfinite(points).all():
        raise InputError(f"{matrix.name}: it holds NaN or infinite values")
    return MeshFile(points)
