"""A lab declares its settings once; the form, the flags, validation and undo all read that declaration."""

import re
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .errors import InputError

Vector = tuple[float, float, float]
_SURROGATE = re.compile("[\ud800-\udfff]")
Kind = Literal["flag", "choice", "integer", "integers", "number", "vector", "text"]


@dataclass(frozen=True)
class Style:
    """How a setting is offered."""

    group: str = ""
    folded: bool = False  # its group starts closed
    stays_folded: bool = False  # even when it is set, because the panels set it
    is_column: bool = False  # names a column of the table
    switch: str = ""  # the flag that says whether such a column is used at all
    parts: tuple[str, ...] = ("X", "Y", "Z")  # of a vector, or the titles of topics
    slider: bool = False
    logarithmic: tuple[float, float] | None = None  # the ends of a slider that runs evenly in the logarithm
    is_topic: bool = False  # a choice of what the lab shows, offered as tabs
    topics: tuple[str, ...] = ()  # in which it matters, if not in all
    long_text: bool = False
    is_path: bool = False
    names_model: bool = False  # which may be a folder
    sticky: bool = False  # keeps its value when another source is opened


def setting(default: Any, title: str, description: str, **options: Any) -> Any:
    """Declare a setting. Options are the bounds ge, gt, le and lt, and the fields of Style."""
    bounds = {name: options.pop(name) for name in ("ge", "gt", "le", "lt") if name in options}
    declared = Field(default, title=title, description=description, **bounds)
    declared.metadata.append(Style(**options))
    return declared


@dataclass(frozen=True)
class Spec:
    """One setting, as the form and the command line need it. A default of None means automatic."""

    name: str
    title: str
    description: str
    kind: Kind
    default: Any
    choices: tuple[str, ...]
    low: float | None
    high: float | None
    is_open_range: bool  # the bounds themselves are not allowed
    style: Style

    @property
    def flag(self) -> str:
        return flag_for(self.name)


@dataclass(frozen=True)
class FormHints:
    """What a result knows about the settings that produced it."""

    automatic: dict[str, Any] = field(default_factory=dict)  # the value that each None came to
    highest: dict[str, int] = field(default_factory=dict)  # upper bounds that depend on the source
    unused: frozenset[str] = frozenset()
    offers: dict[str, list[str]] = field(default_factory=dict)  # texts that a setting might take


class Settings(BaseModel):
    """Typed, frozen, hashable and JSON."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Validate values, naming the first bad one."""
        for spec in cls.specs():
            # Python keeps a command line's undecodable bytes as surrogates, which only a file's name may hold.
            if isinstance(text := values.get(spec.name), str) and not spec.style.is_path and _SURROGATE.search(text):
                raise InputError(f"{spec.name} holds bytes that are not UTF-8")
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            raise InputError(f"{name} cannot be {values[str(name)]!r}: {problem['msg'].lower()}") from None

    def changed(self, **values: Any) -> Self:
        return self.of(**{**dict(self), **values})

    def for_new_source(self) -> Self:
        return self.of(**{spec.name: getattr(self, spec.name) for spec in self.specs() if spec.style.sticky})

    def is_default(self, name: str) -> bool:
        return bool(getattr(self, name) == type(self).model_fields[name].default)

    @classmethod
    def outside(cls, topic: str) -> frozenset[str]:
        """The settings that do not matter in a topic."""
        return frozenset(spec.name for spec in cls.specs() if spec.style.topics and topic not in spec.style.topics)

    @classmethod
    @cache
    def specs(cls) -> list[Spec]:
        specs = []
        for name, declared in cls.model_fields.items():
            annotation = _without_none(declared.annotation)
            is_choice = get_origin(annotation) is Literal
            plain = "integers" if annotation == tuple[int, ...] else get_origin(annotation) or annotation
            specs.append(
                Spec(
                    name,
                    declared.title or name,
                    declared.description or "",
                    "choice" if is_choice else _KINDS[plain],
                    declared.default,
                    get_args(annotation) if is_choice else (),
                    _bound(declared.metadata, "ge", "gt"),
                    _bound(declared.metadata, "le", "lt"),
                    _bound(declared.metadata, "gt", "lt") is not None,
                    next(item for item in declared.metadata if isinstance(item, Style)),
                )
            )
        return specs


def flag_for(name: str) -> str:
    return "--" + name.replace("_", "-")


def require_index(name: str, index: int, count: int) -> None:
    """Check a setting whose range only the source knows."""
    if index >= count:
        raise InputError(f"{name} {index} does not exist: there are {count}, counted from 0")


_KINDS: dict[Any, Kind] = {
    bool: "flag",
    int: "integer",
    float: "number",
    tuple: "vector",
    str: "text",
    "integers": "integers",
}


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        return next(member for member in get_args(annotation) if member is not NoneType)
    return annotation


def _bound(metadata: list[Any], *names: str) -> float | None:
    return next((getattr(item, name) for item in metadata for name in names if hasattr(item, name)), None)
