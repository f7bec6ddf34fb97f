"""The `eigenscope` command. Qt and torch are imported only when they are needed."""

import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from .display import DisplayError, application, provide_screen
from .engine.errors import AmbiguousInputError, InputError, blaming
from .engine.formats import is_workspace
from .engine.settings import Settings, flag_for
from .engine.sources import SAMPLE, Source
from .flags import lab_parser, top_parser
from .labs import LABS, Lab, labs_for
from .snapshot import Look

_FIGURES = (".png", ".svg", ".pdf", ".gif")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        if arguments and arguments[0] in LABS:
            lab = LABS[arguments[0]]
            return _run_lab(lab, lab_parser(lab).parse_args(arguments[1:]))
        options, unknown = top_parser().parse_known_args(arguments)
        if unknown:
            raise InputError(
                f"{unknown[0]} needs a lab's name first: eigenscope {{{','.join(LABS)}}} INPUT {unknown[0]}"
            )
        if options.input is None:
            return _run_window([], None, None, options.device)
        # Alone on the line, a bare word or a file's name is more likely a slip than a model on the hub.
        is_hub_like = "/" in options.input and not Path(options.input).parent.exists()
        source = Source.model(options.input) if is_hub_like else Source.at(options.input)
        return _run_window([] if is_workspace(source) else labs_for(source), source, None, options.device)
    except InputError as error:
        remedy = f" Answer with {_answer_flags(error)}." if isinstance(error, AmbiguousInputError) else ""
        stop = "" if str(error).endswith("?") or not remedy else "."
        print(f"eigenscope: {error}{stop}{remedy}", file=sys.stderr)
        return 2
    except DisplayError as error:
        print(f"eigenscope: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _run_lab(lab: Lab, options: Namespace) -> int:
    source = SAMPLE if options.input is None else lab.source(options.input)
    settings = _settings(lab, options)
    look = Look.parsed(options.look or "{}") if options.look or options.panel else None
    look = look.model_copy(update={"panel": options.panel}) if look and options.panel else look
    if is_workspace(source):
        raise InputError(f"{source.location}: this is a workspace, which opens with no lab's name before it")
    if not (options.json or options.arrays or options.figure or options.capture):
        return _run_window([lab], source, settings, options.device, look)
    if options.figure and options.figure.suffix.lower() not in _FIGURES:
        raise InputError(f"{options.figure}: a figure's name must end in one of {', '.join(_FIGURES)}")
    if not (0 < options.figure_scale <= 64 and all(150 <= side <= 8192 for side in options.figure_size or ())):
        raise InputError("a figure's sides are from 150 to 8,192 pixels, and its scale is above 0 and up to 64")
    for output in filter(None, (options.arrays, options.figure, options.capture)):
        if not output.parent.is_dir():
            raise InputError(f"{output}: there is no folder {output.parent}")
        if source.kind == "path" and output.exists() and output.samefile(source.path):
            raise InputError(f"{output}: this is the input, and it would be overwritten")
    if options.figure:
        provide_screen()
        application()
    from . import headless

    headless.run(lab, source, settings, look or Look(), options)
    return 0


def _settings(lab: Lab, options: Namespace) -> Settings:
    values = {}
    for spec in lab.settings.specs():
        if path := getattr(options, f"{spec.name}_file", None):
            from .engine.readers.text import read_text

            with blaming(path):
                values[spec.name] = read_text(path)
        elif (value := getattr(options, spec.name)) is not None:
            values[spec.name] = value
    return lab.settings.of(**values)


def _run_window(
    labs: list[Lab], source: Source | None, settings: Settings | None, device: str, look: Look | None = None
) -> int:
    app = application()
    from .interpreter import limit_arenas
    from .launch import open_window

    limit_arenas()
    window = open_window(labs, source, settings, device, look)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    return app.exec()


def _answer_flags(error: AmbiguousInputError) -> str:
    flag = flag_for(error.setting)
    return " or ".join(
        (flag if value else f"--no-{flag[2:]}") if isinstance(value, bool) else f"{flag} {value}"
        for value in error.answers.values()
    )
