"""A model's tensors one at a time, and how an adapter or a second checkpoint changes them."""

import re
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..errors import AmbiguousInputError, InputError, blaming
from ..names import natural_key
from ..progress import Progress
from ..readers.adapters import adapter_config, adapter_weights
from ..readers.tensors import open_arrays
from ..readers.weights import weight_files, weight_names
from ..sources import Source
from .factors import Svd, svd_of_product, top_svd
from .opening import as_matrix

TOP = 8  # directions, whose share of a change says how low its rank is
_PREFIX = re.compile(r"^((base_model|model|transformer|bert|roberta|distilbert|gpt_neox)\.)+")


@dataclass(frozen=True, eq=False)
class Checkpoint:
    source: Source
    shapes: dict[str, tuple[int, ...]]  # empty for a tensor in a shard that is not here yet

    @classmethod
    def of(cls, source: Source, progress: Progress) -> "Checkpoint":
        with blaming(source.location):
            is_file = source.kind == "path" and source.path.is_file()
            if source.kind == "path" and not is_file and read_adapter(source, progress):
                raise InputError("this is an adapter; open it by itself to see what it changes")
            shapes: dict[str, tuple[int, ...]] = {} if is_file else dict.fromkeys(weight_names(source, progress), ())
            for path in (
                [source.path] if is_file else [] if shapes and source.kind == "hub" else weight_files(source, progress)
            ):
                with open_arrays(path) as file:
                    shapes |= {name: array.shape or (1,) for name, array in file.arrays.items() if array.is_numeric}
        return cls(source, shapes)

    @cached_property
    def matrices(self) -> dict[str, tuple[int, ...]]:
        """Without the constant masks that older checkpoints hold."""
        return {n: shape for n, shape in self.shapes.items() if len(shape) != 1 and not n.endswith("bias")}

    def read(self, name: str, progress: Progress) -> Tensor:
        source = self.source
        with blaming(source.location):
            is_file = source.kind == "path" and source.path.is_file()
            for path in [source.path] if is_file else weight_files(source, progress, name.__eq__):
                with open_arrays(path) as file:
                    if name in file.arrays:
                        values = file.arrays[name].read()
                        with blaming(name):
                            return as_matrix(values if values.ndim > 1 else values.reshape(1, -1))
            raise InputError(f"the weights lack {name}")


def plain_name(name: str) -> str:
    return _PREFIX.sub("", name)


def chosen_among(names: list[str], wanted: str | None, is_free: bool) -> str:
    """By its name, with or without the model's prefix. Where the choice is free, a weight from inside the model."""
    if not names:
        raise InputError("it holds no matrix")
    fitting = [
        name for name in names if wanted and plain_name(name) in (plain_name(wanted), f"{plain_name(wanted)}.weight")
    ]
    if fitting or (not wanted and (is_free or len(names) == 1)):
        return next((name for name in fitting or names if fitting or re.search(r"\.\d+\.", name)), names[0])
    near = [name for name in names if (wanted or "") in name] or names
    question = f"{f'there is no tensor {wanted!r}. ' if wanted else ''}Which of the {len(names):,} tensors?"
    raise AmbiguousInputError(question, "tensor", {name: name for name in near[:3]})


@dataclass(frozen=True, eq=False)
class Lora:
    """ΔW = scale·BA, in the shape in which the model stores W."""

    left: Tensor
    right: Tensor
    alpha: float
    scale: float

    @cached_property
    def svd(self) -> Svd:
        return svd_of_product(self.scale * self.left, self.right)


def read_adapter(source: Source, progress: Progress) -> tuple[dict[str, Lora], tuple[str, ...]] | None:
    """Each layer's factors, and notes; None if the source is no adapter."""
    if source.kind == "path" and source.path.name.startswith("adapter_") and source.path.is_file():
        source = Source.at(source.path.parent)
    if (config := adapter_config(source, progress, optional=True)) is None:
        return None
    weights, layers = adapter_weights(source, progress), {}
    try:
        with open_arrays(weights) as file:
            whole = [plain_name(name) for name in file.arrays if "lora_" not in name]
            for name in file.arrays:
                if found := re.fullmatch(r"(?:base_model\.model\.)?(.+)\.lora_(embedding_)?A(\.weight)?", name):
                    a, b = (
                        as_matrix(file.arrays[key].read()).float()
                        for key in (name, re.sub(r"A(?=(\.weight)?$)", "B", name))
                    )
                    patterns = (config.get("alpha_pattern") or {}).items()
                    alpha = next(
                        (v for key, v in patterns if re.match(rf"(.*\.)?({key})$", found[1])), config["lora_alpha"]
                    )
                    if not abs(alpha) < 1e10:
                        raise InputError(f"the alpha of {found[1]} is {alpha}, which is no usable number")
                    if b.shape[1] != len(a):
                        raise InputError(f"the factors of {found[1]} do not fit each other")
                    factors = (a.T, b.T) if found[2] or config.get("fan_in_fan_out") else (b, a)
                    layers[found[1]] = Lora(*factors, alpha, alpha / len(a) ** (0.5 if config.get("use_rslora") else 1))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, re.error) as error:
        raise InputError(f"the adapter's files are damaged, or not those of a LoRA ({error!r})") from error
    if not layers:
        raise InputError("the adapter holds no LoRA factors")
    order = sorted(layers, key=natural_key)
    notes = ("This is a DoRA adapter; its change of each row's length is not in ΔW",) * bool(config.get("use_dora"))
    notes += (f"Not shown, as the adapter holds them whole: {', '.join(whole[:5])}",) * bool(whole)
    return {name: layers[name] for name in order}, notes


@dataclass(frozen=True)
class Change:
    name: str
    other: str  # its name in the second checkpoint
    moved: float  # ‖ΔW‖ / ‖W‖
    share: float  # of ‖ΔW‖² in its top directions


def compare(
    first: Checkpoint, second: Checkpoint, device: torch.device, progress: Progress
) -> tuple[list[Change], tuple[str, ...]]:
    """The tensors that moved, furthest first."""
    others, changes, shared = {plain_name(name): name for name in second.shapes}, [], 0
    if len(first.shapes) == len(others) == 1:  # an .npy file's array is named after the file
        others = dict(zip(map(plain_name, first.shapes), second.shapes, strict=True))
    for done, name in enumerate(first.shapes):
        progress("Comparing", done / len(first.shapes))
        if (other := others.get(plain_name(name))) and (a := first.read(name, progress)).shape == (
            b := second.read(other, progress)
        ).shape:
            shared += 1
            if (delta := (b.to(a.dtype) - a).to(device)).any():
                svd = top_svd(delta, TOP)
                share = min(float(svd.values.square().sum()) / svd.energy, 1) if svd.energy else 1.0
                changes.append(
                    Change(name, other, svd.energy**0.5 / (float(a.double().norm()) or float(b.double().norm())), share)
                )
    if not changes:
        raise InputError(
            "no tensor differs between the two" if shared else "the two share no tensor of one name and shape"
        )
    apart = max(len(first.shapes), len(second.shapes)) - shared
    return sorted(changes, key=lambda change: -change.moved), (
        f"{apart:,} tensors have no match in name and shape",
    ) * bool(apart)
