"""A network in a safetensors file, named as torch.nn.Sequential names it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np
import safetensors.numpy
import torch

from ..devices import to_host
from ..errors import InputError, blaming
from ..names import natural_key
from ..readers.tensors import open_arrays
from ..readers.text import parse_json
from ..readers.words import Array
from ..writing import replacing
from .activations import Activation
from .data import Rows, Scaling, Split
from .layers import Network
from .settings import Kind


@dataclass(frozen=True, eq=False)
class Stored:
    path: Path
    network: Network
    scaling: Scaling | None
    names: dict[str, object]  # of the inputs and the classes

    @property
    def seed(self) -> int | None:
        """Of the split that they were trained on."""
        seed = self.names.get("seed")
        return seed if type(seed) is int and 0 <= seed <= 2**31 else None

    def require_fit(self, rows: Rows) -> None:
        widths, wanted = self.network.widths, (rows.x.shape[1], len(rows.classes or "y"))
        if (widths[0], widths[-1]) != wanted:
            raise InputError(
                f"the weights in {self.path} go from {widths[0]} inputs to {widths[-1]}, "
                f"and the data from {wanted[0]} to {wanted[1]}"
            )
        for kind, names in _names(rows).items():
            if names and self.names.get(kind) not in (None, names):
                raise InputError(
                    f"the weights in {self.path} were trained on other {kind}: {str(self.names[kind])[:150]}"
                )


def arrays_of(network: Network, data: Split) -> dict[str, Array]:
    """Activations take the odd places in a Sequential."""
    arrays = {"scaling.mean": data.scaling.mean, "scaling.scale": data.scaling.scale}
    for kind, tensors, offset in (
        ("weight", network.weights, 0),
        ("bias", network.biases, 0),
        ("alpha", network.alphas, 1),
    ):
        arrays |= {f"{2 * layer + offset}.{kind}": to_host(tensor) for layer, tensor in enumerate(tensors)}
    return arrays


def save(path: Path, network: Network, data: Split, seed: int) -> None:
    about = {"format": 1, "seed": seed, "activation": asdict(network.activation), **_names(data.rows)}
    with replacing(path) as file:
        file.write(safetensors.numpy.save(arrays_of(network, data), {"eigenscope_network": json.dumps(about)}))


def load(path: Path, device: torch.device) -> Stored:
    """Also any other file of weights and biases whose names sort in the order of the layers."""
    with blaming(path), open_arrays(path) as file:
        names = sorted(file.arrays, key=natural_key)
        arrays = {name: file.arrays[name].read() for name in names if file.arrays[name].is_numeric}
        weights, biases, alphas = (
            [
                torch.from_numpy(np.array(values, np.float32)).to(device)
                for name, values in arrays.items()
                if name.endswith(kind)
            ]
            for kind in ("weight", "bias", "alpha")
        )
        is_chain = all(w.ndim == 2 for w in weights) and all(len(a) == b.shape[1] for a, b in pairwise(weights))
        shapes = [weight.shape[:1] for weight in weights]
        if not (
            weights
            and is_chain
            and [b.shape for b in biases] == shapes
            and [a.shape for a in alphas] in ([], shapes[:-1])
        ):
            raise InputError("it holds no chain of weights and biases, named as in 0.weight, 0.bias, 2.weight, …")
        if not all(np.isfinite(values.astype(np.float32)).all() for values in arrays.values()):
            raise InputError("it holds NaN or infinite values")
        about, activation = {}, None
        with suppress(ValueError, TypeError, KeyError, OverflowError):
            about = dict(parse_json(file.metadata.get("eigenscope_network", "{}")))
            given = Activation(**about.get("activation", {"name": "relu"}))
            activation = Activation(
                given.name, float(given.alpha), min(max(int(given.frequencies), 1), 8), bool(alphas)
            )
        if not activation or activation.name not in (*get_args(Kind), "none"):
            raise InputError("its description of the network is damaged")
    parts = [arrays.get(f"scaling.{part}", np.empty(0)) for part in ("mean", "scale")]
    is_scaled = all(part.shape == (weights[0].shape[1] + 1,) for part in parts) and parts[1].all()
    return Stored(path, Network(weights, biases, alphas, activation), Scaling(*parts) if is_scaled else None, about)


def _names(rows: Rows) -> dict[str, list[str] | None]:
    inputs = None if rows.shape else rows.inputs
    return {
        "inputs": list(inputs) if inputs else None,
        "classes": list(rows.classes) if rows.classes else None,
        "targets": [rows.target],
    }
