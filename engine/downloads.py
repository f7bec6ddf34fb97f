"""Standard data sets, fetched once from their publishers, checked and cached."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from .errors import DownloadNeededError, InputError
from .progress import Progress
from .sources import Source
from .writing import replacing

_PATIENCE_SECONDS = 30
_ALLOWED = ContextVar("downloads", default=True)


@dataclass(frozen=True)
class Download:
    title: str
    url: str
    sha256: str
    file: str
    most_bytes: int


# Olivetti's address and checksum are scikit-learn's. MovieLens is the edition of September 2018.
DOWNLOADS: Mapping[str, Download] = {
    "olivetti": Download(
        "Olivetti faces, from AT&T Laboratories Cambridge",
        "https://ndownloader.figshare.com/files/5976027",
        "b612fb967f2dc77c9c62d3e1266e0c73d5fca46a4b8906c18e454d41af987794",
        "olivettifaces.mat",
        5_000_000,
    ),
    "movielens": Download(
        "MovieLens ml-latest-small, from GroupLens, for research use",
        "https://files.grouplens.org/datasets/movielens/ml-latest-small.zip",
        "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
        "ml-latest-small.zip",
        5_000_000,
    ),
}


@contextmanager
def allowing_downloads(is_allowed: bool) -> Iterator[None]:
    """For this thread. What is not allowed does not even ask a server."""
    token = _ALLOWED.set(is_allowed)
    try:
        yield
    finally:
        _ALLOWED.reset(token)


def may_download() -> bool:
    return _ALLOWED.get()


def path_of(source: Source, progress: Progress) -> Path:
    """A source's file, which for a download is in the user's cache."""
    if source.kind != "download":
        return source.path
    import hashlib
    from http.client import HTTPException
    from urllib.request import urlopen

    from platformdirs import user_cache_path

    download = DOWNLOADS[source.location]
    path = user_cache_path("eigenscope", ensure_exists=True) / download.file
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == download.sha256:
        return path
    if not may_download():
        raise DownloadNeededError(f"{download.title} is not on this computer. Download it from {download.url}?")
    data = bytearray()
    progress(f"Downloading {download.file}", None)
    try:
        with urlopen(download.url, timeout=_PATIENCE_SECONDS) as response:
            size = response.length
            while len(data) <= download.most_bytes and (chunk := response.read(1 << 16)):
                data += chunk
                progress(f"Downloading {download.file}", len(data) / size if size else None)
    except (OSError, HTTPException) as error:
        raise InputError(f"{download.url} cannot be fetched ({error}): no network?") from error
    if hashlib.sha256(data).hexdigest() != download.sha256:
        raise InputError(f"{download.url} gave a file with the wrong checksum, which was not kept")
    with replacing(path) as file:
        file.write(data)
    return path
