"""The command line's grammar. Each lab's flags come from its settings."""

import argparse
import re
from pathlib import Path
from typing import Any

from .engine.settings import Spec
from .labs import LABS, Lab

DEVICES = ("auto", "cpu", "cuda", "mps")


def top_parser() -> argparse.ArgumentParser:
    labs = "\n".join(f"  {lab.name:<11}{lab.summary}" for lab in LABS.values())
    parser = argparse.ArgumentParser(
        prog="eigenscope",
        usage="eigenscope [INPUT] [--device DEVICE]\n"
        "       eigenscope LAB [INPUT] [--SETTING VALUE ...] [--json] [--arrays OUT] [--figure OUT]",
        description="Shows the linear algebra inside ML and 3D graphics, live, on your own files and models.",
        epilog=f"labs:\n{labs}\n\n`eigenscope LAB --help` lists a lab's settings.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("input", nargs="?", metavar="INPUT", help="a workspace, or what a lab opens")
    _add_device(parser)
    return parser


def lab_parser(lab: Lab) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"eigenscope {lab.name}", description=f"{lab.title}: {lab.summary}.", allow_abbrev=False
    )
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # argparse would take -1e-3 for a flag
    parser.add_argument("input", nargs="?", metavar="INPUT", help=f"{lab.input_help}; without it, the sample")
    _add_device(parser)
    settings = parser.add_argument_group("settings")
    for spec in lab.settings.specs():
        if spec.style.long_text:
            either = settings.add_mutually_exclusive_group()
            either.add_argument(spec.flag, **_options(spec))
            either.add_argument(f"{spec.flag}-file", type=Path, metavar="FILE", help=f"Reads {spec.flag} from a file.")
        else:
            settings.add_argument(spec.flag, **_options(spec))
    view = parser.add_argument_group("view", "For the window and for --figure.")
    view.add_argument("--panel", metavar="NAME", help="The panel to bring to the front, or to save.")
    view.add_argument(
        "--look", metavar="JSON", help="The selection, playhead and cameras, as Copy as Command gives them."
    )
    output = parser.add_argument_group("output", "With any of these, no window opens.")
    output.add_argument("--json", action="store_true", help="Prints the result as one object.")
    output.add_argument("--arrays", type=Path, metavar="OUT.npz", help="Saves the result's arrays.")
    output.add_argument("--figure", type=Path, metavar="OUT", help="Saves the main view as .png, .svg, .pdf or .gif.")
    output.add_argument("--figure-size", type=int, nargs=2, metavar=("W", "H"), help="In pixels, at 96 to an inch.")
    output.add_argument(
        "--figure-scale", type=float, default=1.0, metavar="X", help="Multiplies the pixels of a PNG or GIF."
    )
    parser.set_defaults(capture=None)
    if lab.capture_help:
        output.add_argument("--capture", type=Path, metavar="OUT.safetensors", help=lab.capture_help)
    return parser


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, default="auto", help="auto is CUDA, then MPS, then the CPU.")


def _options(spec: Spec) -> dict[str, Any]:
    by_kind: dict[str, dict[str, Any]] = {
        "flag": {"action": argparse.BooleanOptionalAction},
        "choice": {"choices": spec.choices},
        "integer": {"type": int, "metavar": "N"},
        "integers": {"type": int, "nargs": "+", "metavar": "N"},
        "number": {"type": float, "metavar": "X"},
        "vector": {"type": float, "nargs": len(spec.style.parts), "metavar": spec.style.parts},
        "text": {"metavar": "TEXT"},
    }
    default = " ".join(f"{part:g}" for part in spec.default) if isinstance(spec.default, tuple) else spec.default
    default = f"{default:g}" if isinstance(default, float) else default
    description = (
        spec.description if default is None or len(str(default)) > 60 else f"{spec.description} Default: {default}."
    )
    return {**by_kind[spec.kind], "help": description.replace("%", "%%")}
