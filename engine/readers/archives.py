"""Zip files, and how far any packed file may unpack."""

import zipfile
import zlib

from ..devices import CPU, require_memory
from ..errors import InputError

# Real text packs 3 to 30 times. A small file may go further, since it cannot cost much.
MAX_RATIO, ANY_RATIO_BYTES = 200, 128 << 20
# zipfile raises RuntimeError for a password or an unknown feature, and ValueError for a bad name or offset.
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError)


def require_usual_ratio(unpacked: int, packed: int) -> None:
    if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
        raise InputError(f"it unpacks to more than {MAX_RATIO} times its size; if that is right, unpack it first")


def require_deflated(member: zipfile.ZipInfo) -> None:
    """zipfile unpacks bzip2 and LZMA with no bound, whatever size the member declares."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is packed by another method than the usual Deflate; unpack it first")


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limit: int) -> bytes:
    """No more than the member declares."""
    require_deflated(member)
    if member.file_size > limit:
        raise InputError(f"it holds more than the limit of {limit >> 20:,} MB")
    require_usual_ratio(member.file_size, member.compress_size)
    if member.file_size > ANY_RATIO_BYTES:
        require_memory(2 * member.file_size, CPU, "unpacking it")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)
    except ZIP_DAMAGE as error:
        raise InputError("it is damaged or locked with a password") from error
