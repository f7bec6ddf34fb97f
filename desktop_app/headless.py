"""Runs a lab for --json, --arrays, --figure and --capture."""

import json
import math
import sys
from argparse import Namespace

from .engine.context import Context
from .engine.devices import resolve
from .engine.result import Result
from .engine.settings import Settings, flag_for
from .engine.sources import Source
from .engine.writing import replacing
from .labs import Lab
from .snapshot import Look


def run(lab: Lab, source: Source, settings: Settings, look: Look, options: Namespace) -> None:
    arrays, figure = options.arrays, options.figure
    context = Context(resolve(options.device), _report, pictures=figure is not None)
    try:
        result = lab.compute(source, settings, context)
        checks = result.checks(_report)
        if options.capture:
            result.save(options.capture, _report)
        if arrays:
            with replacing(arrays) as file:
                result.write_arrays(file)
        if figure:
            from .figure import Wish, figure_of

            data = figure_of(lab, result, look, Wish(figure, options.figure_size, options.figure_scale), _report)
            with replacing(figure) as file:
                file.write(data)
    finally:
        _report("", None)
    failures = [f"Self-check failed: {c.method} Error {c.error:.1e}." for c in checks if not c.passed]
    for note in (*result.notes, *_ignored(settings, result), *failures):
        print(note, file=sys.stderr)
    if options.json:
        errors = [check.error if math.isfinite(check.error) else sys.float_info.max for check in checks]
        report = {
            **result.summary(),
            "device": result.device.type,
            "check": max(errors, default=None),
            "seconds": {"load": context.seconds["load"], "compute": context.seconds["compute"]},
        }
        print(json.dumps(report, allow_nan=False))


def _ignored(settings: Settings, result: Result) -> list[str]:
    """In a lab with topics, the window hides the settings that do not apply; a command line cannot."""
    hints, topics = result.hints(), [spec.name for spec in settings.specs() if spec.style.is_topic]
    unused = [name for topic in topics for name in hints.unused | settings.outside(hints.automatic[topic])]
    return [f"{flag_for(name)} has no effect here." for name in sorted(unused) if not settings.is_default(name)]


def _report(activity: str, share: float | None) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{activity}{'' if share is None else f' {share:.0%}'}", end="", file=sys.stderr, flush=True)
