"""A spreadsheet's sheets, as tab-separated text for the table importer."""

import json
import subprocess
import sys
import zipfile
from collections.abc import Collection
from pathlib import Path

from ..devices import CPU, free_bytes
from ..errors import AmbiguousInputError, InputError
from .archives import MAX_RATIO, ZIP_DAMAGE, require_deflated, require_usual_ratio
from .text import require_readable

_LEAST_MEMORY = 1 << 30
_DAMAGED = "the workbook is damaged, locked or of another kind"


def sheet_text(path: Path, chosen: str | None, usual: Collection[str] = ()) -> str:
    """The chosen sheet, the only one with anything in it, or the one with a usual name.

    calamine fills the whole rectangle around a sheet's cells, and ends its process if that fails, so it gets its own.
    """
    require_readable(size := path.stat().st_size)
    _require_sound_zip(path)
    memory = min(free_bytes(CPU), _LEAST_MEMORY + MAX_RATIO * size)
    done = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("workbook_process.py")],
        input=json.dumps([str(path), memory, chosen, list(usual)]).encode(),
        capture_output=True,
        check=False,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        if "memory allocation" in said or "MemoryError" in said:
            raise InputError(f"its sheets need more than {memory / 1e9:.1f} GB; is a stray cell far from the others?")
        reason = said.rpartition("\n")[2]
        raise InputError(f"{_DAMAGED} ({reason[:200]})")
    listed, _, text = done.stdout.decode().partition("\n")
    if not (sheets := json.loads(listed)):
        raise InputError("every sheet is empty")
    if not text:
        question = f"there is no sheet {chosen!r}. Which one?" if chosen else "which sheet?"
        raise AmbiguousInputError(question, "sheet", {name: name for name in sheets})
    return text


def _require_sound_zip(path: Path) -> None:
    """calamine would unpack a member past the size that it declares."""
    with path.open("rb") as file:
        if file.read(4) == b"\xd0\xcf\x11\xe0":  # an .xls file is not packed
            return
    try:
        with zipfile.ZipFile(path) as archive:
            require_usual_ratio(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
            for member in archive.infolist():
                require_deflated(member)
            if name := archive.testzip():
                raise zipfile.BadZipFile(f"{name} fails its checksum")
    except InputError:
        raise
    except ZIP_DAMAGE as error:
        raise InputError(f"{_DAMAGED} ({error})") from error
