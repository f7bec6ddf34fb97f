"""GLSL 120 sources, the newest dialect that vispy gets on macOS."""

import re
from importlib.resources import files


def source(name: str) -> str:
    """A shader's text, with its `#include "file"` lines filled in."""
    text = files(__name__).joinpath(name).read_text(encoding="utf-8")
    return re.sub(r'^#include "(.+)"$', lambda line: source(line[1]), text, flags=re.MULTILINE)
