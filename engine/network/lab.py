"""From data and settings to a training, or a race, that is ready to run."""

from dataclasses import fields, replace
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from ..context import Context
from ..devices import require_memory
from ..errors import InputError, blaming
from ..readers.table import Table
from ..settings import require_index
from ..sources import Source
from . import storing
from .activations import Activation
from .data import Rows, Split, held_out_fifth, sample, split
from .gallery import Gallery
from .layers import Network
from .opening import Choices, open_file, rows_of, signal_of
from .race import Race, middle_half
from .result import Contest, NetworkResult
from .settings import Kind, NetworkSettings, Topic
from .signals import Signal, generated
from .strokes import image_of, strokes_in
from .training import Plan, Trained, Training, untrained

_RACERS = "relu, tanh, sine, snake"
_MOST_LAYERS = 100
_EPOCHS, _LEAST_STEPS, _CURVE_STEPS = 20, 600, 2000


def compute(source: Source, settings: NetworkSettings, context: Context) -> NetworkResult:
    choices = Choices(**{field.name: getattr(settings, field.name) for field in fields(Choices)})
    key = (source, settings.labels, settings.sheet, settings.header)
    opened = (
        None if source.kind == "sample" else context.stage("opened", key, "load", lambda: open_file(source, choices))
    )
    is_signal = isinstance(opened, Signal) or (isinstance(opened, Table) and len(opened.columns) == 1)
    topic: Topic = settings.view or (
        "race" if is_signal or settings.racers else "example" if settings.drawing else "train"
    )
    training, contest, seed, remarks = None, None, settings.seed, tuple[str, ...]()
    with blaming(source.location or "the sample"):
        if topic == "race":
            signal, understood = _signal(source, opened, choices, settings, context)
            contest, remarks = Contest(signal, _race(signal, settings, context)), signal.notes
            remarks += ("Images are no signal, so the race runs on a generated one",) * isinstance(opened, Rows)
        else:
            rows, understood = _rows(source, opened, is_signal, choices, settings, topic, context)
            training, seed, remarks = _training(rows, settings, context)
    result = NetworkResult(settings, topic, training, contest, understood, seed, remarks)
    if topic == "activations":
        snake, data = _activation("snake", settings), result.run.data
        gallery = context.stage(
            "gallery", (data, snake, settings.depth), "compute", lambda: Gallery(data, snake, settings.depth)
        )
        result = replace(result, gallery=gallery)
    if topic == "example":
        data = result.run.data
        require_index("example", settings.example, len(data.held))
        if (strokes := strokes_in(settings.drawing)) and data.rows.shape:
            image = image_of(strokes, data.rows.shape).reshape(1, -1) * data.scaling.scale[0]
            result = replace(result, drawn=data.scaling.inputs(image, data.x.device))
    if context.pictures:
        return result
    with context.timed("compute"):
        return result.finished(context.progress)


def _signal(
    source: Source, opened: Rows | Signal | Table | None, choices: Choices, settings: NetworkSettings, context: Context
) -> tuple[Signal, dict[str, Any]]:
    def whole() -> Signal:
        if isinstance(opened, Table):
            with opened.previewing():
                return signal_of(opened, choices)
        return opened if isinstance(opened, Signal) else generated(settings.signal)

    signal = context.stage("signal", (source, choices, settings.signal), "load", whole)
    if not isinstance(opened, Signal | Table):
        return signal, {"signal": None}
    part = context.stage(
        "part", (signal, settings.start, settings.length), "load", lambda: signal.part(settings.start, settings.length)
    )
    return part, {
        **signal.understood,
        "start": part.start,
        "last start": len(signal.values) - len(part.values),
        "length": len(part.values),
    }


def _rows(
    source: Source,
    opened: Rows | Signal | Table | None,
    is_signal: bool,
    choices: Choices,
    settings: NetworkSettings,
    topic: Topic,
    context: Context,
) -> tuple[Rows, dict[str, Any]]:
    if is_signal:
        signal, understood = _signal(source, opened, choices, settings, context)
        return context.stage("rows", signal, "load", lambda: signal.rows(slice(None))), understood
    name = settings.dataset or ("spiral" if topic == "bending" else "digits")

    def read() -> Rows:
        if isinstance(opened, Table):
            with opened.previewing():
                return rows_of(opened, choices)
        return opened if isinstance(opened, Rows) else replace(sample(name), understood={"dataset": name})

    rows = context.stage("rows", name if opened is None else (source, choices), "load", read)
    return rows, dict(rows.understood)


def _training(rows: Rows, settings: NetworkSettings, context: Context) -> tuple[Training, int, tuple[str, ...]]:
    """And the seed of its split, and what was assumed of any weights."""
    stored, device, seed, remarks = None, context.device, settings.seed, tuple[str, ...]()
    if settings.weights:
        file = Source.at(settings.weights)
        stored = context.stage("stored", file, "load", lambda: storing.load(file.path, device))
        stored.require_fit(rows)
        seed = seed if stored.seed is None else stored.seed  # or rows that they were trained on would be held out
        if not stored.names:
            scaled = "pixels in 0–1" if rows.shape else "standardised inputs"
            remarks = (
                f"The weights' file does not say how to run them: {settings.activation or 'relu'} and {scaled} are "
                "assumed, and they may have seen the held-out rows",
            )
        if settings.hidden and [width for width in settings.hidden if width] != stored.network.widths[1:-1]:
            raise InputError(f"the weights have the hidden layers {stored.network.widths[1:-1]}, and others are set")
    data = context.stage(
        "split",
        (rows, seed, stored),
        "load",
        lambda: split(rows, held_out_fifth(len(rows.x), seed), device, stored.scaling if stored else None),
    )
    activation = _activation(settings.activation or "relu", settings)
    activation = (
        stored.network.activation
        if stored and settings.activation in (None, stored.network.activation.name)
        else activation
    )
    activation = activation if settings.nonlinear else Activation("none")
    training = _prepared("first", data, activation, settings, context, stored.network if stored else None)
    return replace(training, epochs=0) if stored and settings.epochs is None else training, seed, remarks


def _race(signal: Signal, settings: NetworkSettings, context: Context) -> Race:
    names = list(dict.fromkeys((settings.racers or _RACERS).lower().replace(",", " ").split()))
    if unknown := [name for name in names if name not in get_args(Kind)] or [""] * (not names):
        raise InputError(f"{unknown[0]!r} is no activation; they are {', '.join(get_args(Kind))}")
    places, kept = np.arange(len(signal.values)), middle_half(len(signal.values))
    data = context.stage(
        "race split", signal, "load", lambda: split(signal.rows(kept), np.delete(places, kept), context.device)
    )
    return Race(
        tuple(_prepared(f"first {name}", data, _activation(name, settings), settings, context) for name in names)
    )


def _activation(name: str, settings: NetworkSettings) -> Activation:
    return (
        Activation(name, settings.alpha, settings.frequencies, settings.learn_alpha)
        if name == "snake"
        else Activation(name)
    )


def _prepared(
    stage: str,
    data: Split,
    activation: Activation,
    settings: NetworkSettings,
    context: Context,
    given: Network | None = None,
) -> Training:
    inputs, size = data.x.shape[1], min(settings.batch_size, len(data.x))
    usual = (256, 128, 64) if data.rows.shape else (64, 64) if inputs == 1 else (32, 32) if inputs == 2 else (64, 32)
    hidden = usual if settings.hidden is None else tuple(width for width in settings.hidden if width)
    if len(hidden) > _MOST_LAYERS or any(width < 0 for width in hidden):
        raise InputError(f"hidden is up to {_MOST_LAYERS} widths, and none is negative")
    widths = (inputs, *hidden, data.outputs)
    parameters = sum(a * b for a, b in pairwise(widths))
    require_memory(48 * parameters + 16 * size * sum(widths), context.device, f"a network of {parameters:,} weights")

    def start() -> Trained:
        if given:
            return untrained(data, given.using(activation))
        network = Network.seeded(widths, activation, settings.seed, data.x.device)
        return untrained(data, network.suited_to(data.x, data.rows.shape is not None))

    first = context.stage(stage, (data, widths, activation, settings.seed, given), "compute", start)
    rate = (
        0.1 / max(data.rows.spread, 1) ** 2 / (1 if data.rows.classes else 4)
        if settings.optimiser == "sgd"
        else 0.001
        if data.rows.shape
        else 0.005
    )
    steps, batches = _CURVE_STEPS if inputs <= 2 else _LEAST_STEPS, -(-len(data.x) // size)
    epochs = max(_EPOCHS, -(-steps // batches)) if settings.epochs is None else settings.epochs
    return Training(data, first, Plan(settings.optimiser, settings.learning_rate or rate, size, settings.seed), epochs)
