"""GLSL 120 sources, the newest dialect that vispy gets on macOS."""

import re
from importlib.resources import files


def source(name: str, *defines: str) -> str:
    """A shader's text, with its `#include "file"` lines filled in and these names defined."""
    text = files(__name__).joinpath(name).read_text(encoding="utf-8")
    text = re.sub(r'^#include "(.+)"$', lambda line: source(line[1]), text, flags=re.MULTILINE)
    return text.replace("#version 120\n", "#version 120\n" + "".join(f"#define {word}\n" for word in defines), 1)
