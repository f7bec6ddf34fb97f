"""From a matrix, a model or an adapter to its SVD, and on to the topic that is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import torch

from ..context import Context
from ..devices import CPU, precise, seeded
from ..errors import InputError, blaming
from ..sources import Source
from .checkpoints import Change, Checkpoint, Lora, chosen_among, compare, read_adapter
from .factors import Svd, leading_svd, whole_svd
from .geometry import Geometry
from .in_models import Changes, Truncating, predict
from .low_rank import Factored, LowRank
from .opening import Opened, open_matrix, sample, sample_points, typed
from .result import MatrixResult
from .settings import MatrixSettings, Topic
from .solving import Solving, problem_of

_QUICK, _NARROW = 3e9, 1024  # multiplications in a whole SVD; and a side so short that it is always found for a window
_TOP_AT_A_TIME = 128
_SAMPLE_DEGREE, _SAMPLE_MOVE = 16, "1.2 0.7 0; 0.1 0.8 0.4; 0.2 0 0.5"
_LACKS = {
    "geometry": "Type a 2 × 2 or 3 × 3 matrix in the settings to see it move.",
    "changes": "Open a LoRA adapter's folder, or open a model and name a second checkpoint under Against.",
    "truncate": "Open a language model, such as openai-community/gpt2, to truncate one of its weights.",
}


@dataclass(frozen=True, eq=False)
class _Found:
    opened: Opened
    svd: Svd | None = None  # where factors give it
    layers: Mapping[str, Lora] = field(default_factory=dict)
    changes: Sequence[Change] = ()
    is_model: bool = False


def compute(source: Source, settings: MatrixSettings, context: Context) -> MatrixResult:
    found = _find(source, settings, context)
    opened = found.opened
    topic: Topic = settings.view or ("changes" if found.layers or found.changes else _topic_by_flags(settings))
    if topic == "solve":
        degree = settings.degree or (_SAMPLE_DEGREE if source.kind == "sample" and not settings.values else 1)
        problem = context.stage(
            "problem", (opened, settings.target, degree), "compute", lambda: problem_of(opened, settings.target, degree)
        )
        values = problem.factored.svd.values
        k = int((values > max(settings.cutoff, 1e-15) * values[0] * (1 - 1e-12)).sum())
        factored = problem.factored
        factored = replace(
            factored, opened=replace(factored.opened, understood={**opened.understood, "degree": degree})
        )
        return _ready(MatrixResult(topic, Solving(factored, k, problem, settings.cutoff)), context)

    side = min(opened.a.shape)
    if (settings.rank or 0) > side and topic != "geometry":
        raise InputError(f"rank {settings.rank:,} was asked for, and this matrix has at most {side:,}")
    k = min(settings.rank or (len(found.svd.values) if found.svd else min(max(side // 8, 1), 64)), side)
    with blaming(source.location or "the sample"):
        factored = _factored(found, k, settings, context)
    part = LowRank(factored, min(k, len(factored.svd.values)))
    if topic == "geometry" and opened.a.shape in ((2, 2), (3, 3)):
        part = Geometry(factored, side)
    elif topic == "changes" and (found.layers or found.changes):
        part = Changes(factored, part.k, found.layers, found.changes)
    elif topic == "truncate" and found.is_model:
        part = _truncating(source, part, settings, context)
    elif topic != "svd":
        if not context.pictures:
            raise InputError(_LACKS[topic])
        return MatrixResult(topic, part, _LACKS[topic])
    return _ready(MatrixResult(topic, part), context)


def _topic_by_flags(settings: MatrixSettings) -> Topic:
    is_solving = settings.target or not all(map(settings.is_default, ("cutoff", "degree")))
    return "solve" if is_solving else "svd"


def _ready(result: MatrixResult, context: Context) -> MatrixResult:
    with context.timed("compute"):
        _ = result.figures() if context.pictures else result.part.error
    return result


def _find(source: Source, settings: MatrixSettings, context: Context) -> _Found:
    device, progress, topic = precise(context.device), context.progress, settings.view or _topic_by_flags(settings)

    def placed(opened: Opened) -> Opened:
        return replace(opened, a=opened.a.to(device))

    text = settings.values if topic in ("svd", "geometry", "solve") else None
    if text := text or (_SAMPLE_MOVE if source.kind == "sample" and topic == "geometry" else None):
        return context.stage(
            "typed",
            text,
            "load",
            lambda: _Found(placed(typed(text, "Typed matrix" if settings.values else f"For example, {text}"))),
        )
    if source.kind == "sample":
        make = sample_points if topic == "solve" else sample
        return context.stage("sample", make, "load", lambda: _Found(placed(make())))
    with blaming(source.location):
        adapter = context.stage("adapter", source, "load", lambda: read_adapter(source, progress))
        is_model = source.kind == "hub" or (source.kind == "path" and source.path.is_dir())
        if adapter and settings.against:
            raise InputError("an adapter is already a change, so it cannot be set against another checkpoint")
        if adapter:
            name = chosen_among(list(adapter[0]), settings.tensor, True)
            return context.stage("found", (source, name), "load", lambda: _layer(*adapter, name))
        if not (is_model or settings.against or (source.kind == "path" and source.path.suffix == ".safetensors")):
            key = (source, settings.tensor, settings.sheet, settings.header, settings.decimal)
            return context.stage("found", key, "load", lambda: _Found(placed(open_matrix(source, settings, progress))))
    first = context.stage("checkpoint", source, "load", lambda: Checkpoint.of(source, progress))
    second, changes, notes = None, list[Change](), tuple[str, ...]()
    if settings.against and topic != "truncate":
        other = settings.against
        second = context.stage("other", (source, other), "load", lambda: Checkpoint.of(Source.model(other), progress))
        changes, notes = context.stage(
            "changes", (first, second), "compute", lambda: compare(first, second, device, progress)
        )
    shapes = {change.name: first.shapes[change.name] for change in changes} or first.matrices
    with blaming(source.location):
        name = chosen_among(list(shapes), settings.tensor, context.pictures or bool(changes))

    def read() -> _Found:
        a = first.read(name, progress)
        if second:
            a = second.read(next(change.other for change in changes if change.name == name), progress).to(a.dtype) - a
        opened = Opened(a.to(device), name, notes=notes, understood={"tensor": name}, tensors=shapes)
        return _Found(opened, changes=changes, is_model=is_model)

    return context.stage("found", (first, second, name), "load", read)


def _layer(layers: dict[str, Lora], notes: tuple[str, ...], name: str) -> _Found:
    """The product is formed for the picture, and to check the spectrum against."""
    lora, shapes = layers[name], {key: (len(layer.left), layer.right.shape[1]) for key, layer in layers.items()}
    opened = Opened(lora.scale * lora.left @ lora.right, name, notes=notes, understood={"tensor": name}, tensors=shapes)
    return _Found(opened, lora.svd, layers)


def _factored(found: _Found, k: int, settings: MatrixSettings, context: Context) -> Factored:
    opened, side = found.opened, min(found.opened.a.shape)
    noise = settings.noise * opened.is_image
    is_quick = side * opened.a.numel() <= _QUICK or 3 * k > side or (context.pictures and side <= _NARROW)
    is_whole = is_quick if settings.whole is None or side <= 3 else settings.whole
    count = None if is_whole else -(-k // _TOP_AT_A_TIME) * _TOP_AT_A_TIME if context.pictures else k

    def factor() -> Factored:
        context.progress("Finding the singular values", None)
        a = (
            opened.a + noise * torch.randn(opened.a.shape, generator=seeded(0), device=CPU).to(opened.a)
            if noise
            else opened.a
        )
        return Factored(
            opened, a, found.svd or (whole_svd(a) if count is None else leading_svd(a, count, context.progress))
        )

    return context.stage("svd", (opened, noise, count), "compute", factor)


def _truncating(source: Source, part: LowRank, settings: MatrixSettings, context: Context) -> Truncating:
    from ..readers.model import load_model

    model = context.stage(
        "model", source, "load", lambda: load_model(source, "float32", context.device, context.progress)
    )
    context.progress("Running the model", None)
    with blaming(source.location):
        before = after = context.stage(
            "before", (model, settings.text), "compute", lambda: predict(model, settings.text)
        )
        if settings.truncated:
            with context.timed("compute"):
                after = predict(model, settings.text, (part.factored.opened.name, part.svd.approximation(part.k)))
    return Truncating(part.factored, part.k, model, before, after)
