"""From settings, and perhaps a model's config, to an animation, timings or a count."""

from typing import Any

from ..context import Context
from ..errors import blaming
from ..result import Result
from ..sources import Source
from .counting import products_of
from .result import Animated, Counted, Measured
from .settings import GemmSettings
from .timing import Sweep, bandwidth_of, by_size, time_product
from .ways import Working, moves_of


def compute(source: Source, settings: GemmSettings, context: Context) -> Result:
    device, progress, dtype = context.device, context.progress, settings.dtype
    is_sized = not all(map(settings.is_default, ("m", "k", "n", "dtype", "sweep")))
    topic = settings.view or (
        "model" if source.kind != "sample" else "measure" if is_sized or not context.pictures else "animate"
    )
    if topic == "animate":
        return Animated(settings, device, Working(settings.way, len(moves_of(settings.way))))

    def roof() -> tuple[float, float]:
        return 1e9 * max(timing.gflops for timing in by_size(dtype, device, progress)), bandwidth_of(device, progress)

    if topic == "model":
        config = context.stage("config", source, "load", lambda: _config(source, context))
        size = (settings.batch, settings.length)
        with blaming(source.location or "the sample"):
            found = context.stage("products", (source, size), "compute", lambda: products_of(config, *size))
        name = "GPT-2's shape" if source.kind == "sample" else source.name
        return Counted(settings, device, *context.stage("roof", dtype, "compute", roof), name, *found)
    shape = (settings.m, settings.k, settings.n)
    timing = context.stage(
        "timing", (shape, dtype), "compute", lambda: time_product(shape, dtype, device, progress, 0.5)
    )
    if not (context.pictures if settings.sweep is None else settings.sweep):
        return Measured(settings, device, 0, 0, timing, None)
    sweep = context.stage("sweep", None, "compute", lambda: Sweep.of(device, progress))
    peak, bandwidth = context.stage("roof", dtype, "compute", roof)
    best = max(t.gflops for t in (timing, *sweep.sizes.get(f"{device.type} {dtype}", ())))
    return Measured(settings, device, max(peak, 1e9 * best), bandwidth, timing, sweep)


def _config(source: Source, context: Context) -> Any:
    from transformers import CONFIG_MAPPING

    from ..readers.model import read_config

    if source.kind == "sample":
        return CONFIG_MAPPING["gpt2"](architectures=["GPT2LMHeadModel"])
    return read_config(source, context.progress)
