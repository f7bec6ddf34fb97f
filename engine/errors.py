"""The failures that users are meant to read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .preview import Preview


class InputError(ValueError):
    """A file, model or setting cannot be used. The message names the cause."""

    preview: Preview | None = None  # of a table whose meaning is the trouble


class AmbiguousInputError(InputError):
    """The input has several meanings, and one setting picks between them."""

    def __init__(self, question: str, setting: str, answers: Mapping[str, object]) -> None:
        super().__init__(question)
        self.setting = setting
        self.answers = answers


class DownloadNeededError(InputError):
    """Something is not on this computer, and the user has not said that it may be fetched."""


class Cancelled(BaseException):
    """Unwinds a job. Like KeyboardInterrupt, it passes through libraries' `except Exception`."""


@contextmanager
def blaming(name: Path | str) -> Iterator[None]:
    """Put the input's name in front of whatever goes wrong with it."""
    try:
        yield
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
