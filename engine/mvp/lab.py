"""From a mesh and a camera to clip coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..checks import Check
from ..context import Context
from ..devices import precise, require_memory, to_host
from ..explanation import Explanation, Selection
from ..progress import Progress, silent
from ..readers.mesh import read_mesh
from ..result import Result, relative_error
from ..settings import FormHints
from ..sources import Source
from .drawable import Drawable, drawable
from .explain import explain_entry, explain_vertex
from .mesh import Mesh
from .pipeline import Pipeline
from .sample import trefoil
from .settings import MvpSettings
from .transforms import transform

_PROBES = 4096


@dataclass(frozen=True)
class MvpResult(Result):
    mesh: Mesh
    pipeline: Pipeline
    drawable: Drawable | None
    clip: torch.Tensor | None  # (n, 4); left to the vertex shader when the result is drawn

    @property
    def device(self) -> torch.device:
        return self.mesh.local.device

    @property
    def caption(self) -> str:
        return f"{len(self.mesh.local):,} vertices · {len(self.mesh.faces):,} triangles"

    @property
    def probes(self) -> slice:
        """Vertices spread evenly through the file, for the self-checks."""
        return slice(None, None, -(-len(self.mesh.local) // _PROBES))

    def summary(self) -> dict[str, Any]:
        return {"vertices": len(self.mesh.local), "triangles": len(self.mesh.faces)}

    def arrays(self) -> dict[str, NDArray[Any]]:
        pipeline = self.pipeline
        clip = transform(pipeline.combined, self.mesh.local) if self.clip is None else self.clip
        tensors = {
            "local": self.mesh.local,
            "faces": self.mesh.faces,
            "model": pipeline.model,
            "view": pipeline.view,
            "projection": pipeline.projection,
            "clip": clip,
            "ndc": clip[:, :3] / clip[:, 3:],
        }
        return {name: to_host(tensor) for name, tensor in tensors.items()}

    def checks(self, progress: Progress = silent) -> list[Check]:
        pipeline, local = self.pipeline, self.mesh.local[self.probes]
        points = np.column_stack([to_host(local), np.ones(len(local))])
        for matrix in (pipeline.model, pipeline.view, pipeline.projection):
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
            return explain_vertex(self.pipeline, self.mesh.local[0], 0)
        return explain_entry(self.pipeline, selection.item, selection.row, selection.column)

    def holds(self, selection: Selection) -> bool:
        return True

    def hints(self) -> FormHints:
        pipeline = self.pipeline
        camera = pipeline.camera
        return FormHints({"eye": camera.eye, "target": camera.target, "near": pipeline.near, "far": pipeline.far})


def compute(source: Source, settings: MvpSettings, context: Context) -> MvpResult:
    def load() -> Mesh:
        context.progress("Reading the mesh", None)
        file = trefoil() if source.kind == "sample" else read_mesh(source.path)
        require_memory(100 * len(file.vertices) + 40 * len(file.faces), context.device, "this mesh")
        return Mesh.of(file, precise(context.device))

    mesh = context.stage("mesh", source, "load", load)
    with context.timed("compute"):
        pipeline = Pipeline.of(settings, mesh)
        clip = None if context.pictures else transform(pipeline.combined, mesh.local)
    drawn = (
        context.stage("drawable", source, "picture", lambda: drawable(mesh, context.progress))
        if context.pictures
        else None
    )
    return MvpResult(mesh, pipeline, drawn, clip)
