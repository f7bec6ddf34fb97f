"""From a width and base, a config or a model, to the view that the settings ask for."""

from dataclasses import replace
from typing import Any

import torch

from ..context import Context
from ..devices import CPU, precise, seeded
from ..errors import AmbiguousInputError, InputError, blaming
from ..models import Model
from ..prompts import Prompt, text_prompt
from ..readers.weights import has_weights_here
from ..result import Result
from ..settings import require_index
from ..sources import Source
from .bands import Bands, split, spread_of
from .contrast import Contrast, moved_by_head
from .frequencies import Scheme, inverse_frequencies
from .from_config import differences, has_rope, pairing_of, scheme_of
from .passes import Change, Passes, Wiring, layer_of, model_passes, seeded_passes, wiring_of
from .port import Port, read_port, sample_port
from .port_search import explain_port
from .result import Setup
from .rotor import Rotor
from .scaling import Scaling, target_context
from .settings import MAX_LENGTH, Pairing, RopeSettings
from .sinusoids import Sinusoids, Tables, encoder_for, learned_table
from .turning import Turning

_AUTOMATIC_LENGTH = 128
_SAMPLE_CONTEXT = 2048


def compute(source: Source, settings: RopeSettings, context: Context) -> Result:
    config = _config(source, context)
    if settings.width % 2 and (config is None or settings.topic == "sinusoidal"):
        raise InputError(f"width is {settings.width}, and pairs need an even width")
    with blaming(source.location or "RoPE"):
        if config is not None and not has_rope(config) and settings.topic != "sinusoidal":
            message = f"this {config.model_type} model has no RoPE"
            raise AmbiguousInputError(message, "view", {"Show its learned positions": "sinusoidal"})
    result = _VIEWS[settings.topic](source, config, settings, context)
    if context.pictures:
        result.figures()
    return result


def _turning(source: Source, config: Any, settings: RopeSettings, context: Context) -> Result:
    settings, length = _placed(settings, _AUTOMATIC_LENGTH)
    setup = _setup(source, config, settings, context, length)
    scores = context.stage(
        "scores",
        setup,
        "picture",
        lambda: setup.rotor.score_matrix(length, "query position m", "key position n", "score"),
    )
    return Turning(settings, setup, scores)


def _sinusoids(source: Source, config: Any, settings: RopeSettings, context: Context) -> Result:
    device, learned = precise(context.device), None
    owner = _named(settings.learned, context, "learned") if settings.learned else source
    if settings.learned or (config is not None and not has_rope(config)):
        own = _config(owner, context, "learned config") if settings.learned else config
        with blaming(owner.location):
            learned = context.stage(
                "learned",
                owner,
                "load",
                lambda: learned_table(_folder_of(owner), own, context.progress).to(device, torch.float64),
            )
    settings, length = _placed(settings, _AUTOMATIC_LENGTH if learned is None else len(learned))

    def build() -> Tables:
        frequencies, _ = inverse_frequencies(Scheme("default", settings.width, settings.base), length, device)
        return Tables(length, encoder_for(frequencies, settings.pairing or "interleaved"), learned)

    key = (owner, length, settings.width, settings.base, settings.pairing)
    return Sinusoids(settings, context.stage("tables", key, "compute", build))


def _scaling(source: Source, config: Any, settings: RopeSettings, context: Context) -> Result:
    with blaming(source.location or "RoPE"):
        length = settings.length or min(target_context(_scheme(config, settings), settings.trained), MAX_LENGTH)
    return Scaling(settings, _setup(source, config, settings, context, length))


def _bands(source: Source, config: Any, settings: RopeSettings, context: Context) -> Result:
    setup, passes, _ = _passes(source, config, settings, context)
    with context.timed("compute"):
        layer = layer_of(passes.own, passes.index(settings.layer), context.progress)
        require_index("head", settings.head, len(layer))
        bands = split(passes.wiring, layer.q.shape[2])
        spreads = [spread_of(band.of(layer.head(settings.head)), context.progress) for band in bands]
    return Bands(settings, setup, passes, layer, bands, spreads)


def _contrast(source: Source, config: Any, settings: RopeSettings, context: Context) -> Result:
    setup, passes, model = _passes(source, config, settings, context)
    second, listed = None, None
    if settings.topic == "break":
        change = Change.of(settings)
        if change.factor and (change.scaling or setup.scheme.rope_type) == "default":
            change = replace(change, scaling=change.scaling or "linear")
        names = ("original", str(change))
        second = context.stage("second pass", (passes, change), "compute", lambda: passes.rerun(change))
    else:
        names = (source.name, "second model")
        if settings.other:
            if config is None:
                raise InputError("open the first model as the source, and then name the second")
            other = _named(settings.other, context, "other")
            names, listed = (source.name, other.name), differences(config, _config(other, context, "other config"))
            if model and _has_weights(other):
                second = _other_pass(other, model, passes, settings, context)
    moved = None
    if second is not None:
        moved = context.stage("moved", second, "compute", lambda: moved_by_head(passes.own, second, context.progress))
    layer = layer_of(passes.own, passes.index(settings.layer), context.progress)
    require_index("head", settings.head, len(layer))
    return Contrast(settings, setup, passes, layer, names, second, moved, listed)


def _port(source: Source, config: Any, settings: RopeSettings, context: Context) -> Result:
    files, device = (
        tuple(Source.at(name) for name in (settings.before, settings.after) if name),
        precise(context.device),
    )
    before, after = context.stage(
        "port", files, "load", lambda: read_port(files, device) if files else sample_port(device)
    )
    setup = _setup(source, config, settings, context, settings.length or _AUTOMATIC_LENGTH)
    scheme = setup.scheme
    expected = None if config is None else lambda length: inverse_frequencies(scheme, length, device)[0]
    key = (files, source, settings.layer)
    guess = context.stage("guess", key, "compute", lambda: explain_port(before, after, expected, context.progress))
    if guess and not settings.length:  # dynamic and LongRoPE frequencies depend on where the sequence ends
        setup = _setup(source, config, settings, context, max(guess.offset * guess.explains + guess.count, 2))
    return Port(settings, setup, before, after, guess)


_VIEWS = {
    "rotation": _turning,
    "sinusoidal": _sinusoids,
    "scaling": _scaling,
    "bands": _bands,
    "break": _contrast,
    "compare": _contrast,
    "port": _port,
}


def _placed(settings: RopeSettings, usual_length: int) -> tuple[RopeSettings, int]:
    """The length, and positions within it: the starting ones give way to a short length."""
    names = ("query_position", "key_position")
    length = settings.length or max(usual_length, *(getattr(settings, name) + 1 for name in names))
    settings = settings.changed(
        **{name: min(getattr(settings, name), length - 1) for name in names if settings.is_default(name)}
    )
    for name in names:
        require_index(name.replace("_", " "), getattr(settings, name), min(length, MAX_LENGTH))
    return settings, length


def _scheme(config: Any, settings: RopeSettings) -> Scheme:
    if config is None:
        return Scheme("default", settings.width, settings.base, _SAMPLE_CONTEXT)
    if (scheme := scheme_of(config, settings.layer)) is None:
        raise InputError(f"layer {settings.layer} of this model has no RoPE; choose another layer")
    return scheme


def _setup(
    source: Source, config: Any, settings: RopeSettings, context: Context, length: int, pairing: Pairing | None = None
) -> Setup:
    pairing = pairing or settings.pairing or ("half" if config is None else pairing_of(config))
    if pairing is None and has_weights_here(_folder_of(source)):
        pairing = _wired_model(source, settings, context)[1].pairing

    def build() -> Setup:
        scheme, device = _scheme(config, settings), precise(context.device)
        if pairing is None:
            question = f"which dimensions do {config.model_type} models pair? A config does not say"
            raise AmbiguousInputError(question, "pairing", {"i with i + d/2": "half", "2i with 2i + 1": "interleaved"})
        q, k = torch.randn(2, scheme.width, generator=seeded(0), dtype=torch.float64, device=CPU).to(device)
        rotor = Rotor(q, q if settings.vectors == "equal" else k, *inverse_frequencies(scheme, length, device), pairing)
        return Setup(length, scheme, rotor, config)

    key = (source, length, pairing, settings.layer, settings.width, settings.base, settings.vectors)
    with blaming(source.location or "RoPE"):
        return context.stage("setup", key, "compute", build)


def _passes(
    source: Source, config: Any, settings: RopeSettings, context: Context
) -> tuple[Setup, Passes, Model | None]:
    if not _has_weights(source):
        setup = _setup(source, config, settings, context, settings.length or _AUTOMATIC_LENGTH)
        return setup, context.stage("seeded passes", setup, "compute", lambda: seeded_passes(setup)), None
    model, wiring = _wired_model(source, settings, context)
    with blaming(source.location):
        passes = context.stage(
            "passes", (model, settings.text), "compute", lambda: model_passes(model, _prompt(model, settings), wiring)
        )
        if settings.layer in wiring.still:
            raise InputError(f"layer {settings.layer} of this model has no RoPE; choose another layer")
    return _setup(source, config, settings, context, len(passes.own.tokens), wiring.pairing), passes, model


def _other_pass(other: Source, model: Model, passes: Passes, settings: RopeSettings, context: Context) -> Any:
    from ..transformer.recording import Recording

    second = _model(other, settings, context, "other model")

    def record() -> Recording:
        prompt, ids = _prompt(second, settings), passes.own.tokens.ids
        # A fine-tune may add a start token that its base does not. With one vocabulary, both read the same ids.
        if max(ids) < len(second.processor) and second.pieces(ids) == model.pieces(ids):
            prompt = Prompt({"input_ids": torch.tensor([ids], device=second.network.device)}, passes.own.tokens)
        if second.config.is_encoder_decoder:
            raise InputError("an encoder-decoder cannot be compared with a single stack")
        return Recording(second, prompt, True)

    with blaming(other.location):
        return context.stage("second pass", (passes, second), "compute", record)


def _prompt(model: Model, settings: RopeSettings) -> Prompt:
    if model.network.main_input_name != "input_ids":
        raise InputError("this model does not read text")
    return text_prompt(model, settings.text, "plain", None, past_context=True)


def _wired_model(source: Source, settings: RopeSettings, context: Context) -> tuple[Model, Wiring]:
    model = _model(source, settings, context, "model")
    with blaming(source.location):
        return model, context.stage("wiring", model, "load", lambda: wiring_of(model, context.progress))


def _model(source: Source, settings: RopeSettings, context: Context, stage: str) -> Model:
    from ..readers.model import load_model

    return context.stage(
        stage,
        (source, settings.dtype),
        "load",
        lambda: load_model(_folder_of(source), settings.dtype, context.device, context.progress),
    )


def _config(source: Source, context: Context, stage: str = "config") -> Any:
    if source.kind == "sample":
        return None
    context.progress("Loading transformers", None)
    from ..readers.model import base_of, read_config

    def read() -> Any:
        with blaming(source.location):
            base = base_of(source, context.progress)
        return read_config(base, context.progress).get_text_config()

    return context.stage(stage, source, "load", read)


def _named(name: str, context: Context, stage: str) -> Source:
    """Kept, since a folder counts as new each time it is looked up."""
    return context.stage(f"{stage} source", name, "load", lambda: Source.model(name))


def _folder_of(source: Source) -> Source:
    is_config = source.kind == "path" and source.path.name == "config.json"
    return replace(source, location=str(source.path.parent)) if is_config else source


def _has_weights(source: Source) -> bool:
    return source.kind == "hub" or has_weights_here(_folder_of(source))
