"""Finds a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import io
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    LocalEntryNotFoundError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
)
from tqdm import tqdm

from ..downloads import may_download
from ..errors import DownloadNeededError, InputError
from ..progress import Progress
from ..sources import Source

_NOT_LOCAL = "there is no such file or folder, and"
_STAND_INS = {"model.safetensors": ("model.safetensors.index.json",), "config.json": ("adapter_config.json",)}


def fetch(source: Source, name: str, progress: Progress, optional: bool = False) -> Path | None:
    """The path of one of a model's files, or None if the model has no such file or an optional one is out of reach."""
    if source.kind == "path":
        return source.path / name if (source.path / name).is_file() else None
    # The cache comes first, so that a model used once opens at once and with no network.
    cached = hub.try_to_load_from_cache(source.location, name)
    if cached is not None:
        return Path(cached) if isinstance(cached, str) else None
    if not may_download():
        if optional or _is_known_to_lack(source, name):
            return None
        raise DownloadNeededError(f"its {name} is not on this computer. Download the model from huggingface.co?")

    class Download(tqdm):  # type: ignore[type-arg]
        def __init__(self, *_: Any, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(f"Downloading {name}", self.n / self.total if self.total else None)

    progress(f"Asking huggingface.co for {name}", None)
    try:
        return Path(hub.hf_hub_download(source.location, name, tqdm_class=Download))
    except RemoteEntryNotFoundError:
        return None
    except GatedRepoError as error:
        raise InputError("this model is gated: accept its terms on huggingface.co, then run `hf auth login`") from error
    except RepositoryNotFoundError as error:
        raise InputError(f"{_NOT_LOCAL} huggingface.co has no public model of that name") from error
    except (LocalEntryNotFoundError, HfHubHTTPError) as error:
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        # Mirrors answer a plain 404 for a file that a model does not have.
        if optional or (status == 404 and name != "config.json"):
            return None
        if status:
            raise InputError(f"{_NOT_LOCAL} huggingface.co does not serve it (HTTP {status})") from error
        raise InputError("it is not on this computer, and huggingface.co cannot be reached: no network?") from error


def _is_known_to_lack(source: Source, name: str) -> bool:
    """Not every server lets the cache note a file that a model lacks, but a cached stand-in shows it."""
    cached = (hub.try_to_load_from_cache(source.location, other) for other in _STAND_INS.get(name, ()))
    return any(isinstance(path, str) for path in cached)
