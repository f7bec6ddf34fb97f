"""Whose face an image shows, from its folder or its name."""

import re
from collections import Counter

from ..names import natural_key

_TRAINING = {"train", "training"}
_SPLITS = {*_TRAINING, "test", "testing", "val", "valid", "validation"}  # folders that name no person
_CAMERA = re.compile(
    r"(?i)_?(img|dsc[nf]?|pxl|p|image|photo|pic|face|frame|scan|dcim)?[-_ ]?"
    r"(\d{4,}|\d{3}[a-z]{5})([-_ ()\d]*|[-_]wa\d+)"
    r"|(img|image|photo|pic|face|frame|scan)?[-_ (]*\d+\)?|[-\da-f]{32,}"
    r"|(whatsapp|screenshot|signal|photo|img|pxl)\D{0,12}20\d\d.*"
)
# Where a name may end, in order of preference: subject01.happy, anna_3, anna3, anna_smile, 3_anna, User.1.2
_NAMINGS = (
    r"([^.]*?)(?:[ _-]+\(?\d+\)?)?(?:\..*)?",
    r"(.*?\D)[ _-]*\d+\.\w+",
    r"([^ _-]+)[ _-].*",
    r"\d+[ _-]+([^.]+).*",
    r"(.+)\.\d+\.\w+",
)


def natural_order(name: str) -> tuple[bool, list[str | int]]:
    """2 comes before 10, and a train folder before a test folder."""
    is_tested = bool(set(name.lower().split("/")[:-1]) & (_SPLITS - _TRAINING))
    return is_tested, natural_key(name)


def people_of(names: list[str]) -> list[str]:
    """Empty for an image that names nobody."""
    folders = [tuple(part for part in name.split("/")[:-1] if part.lower() not in _SPLITS) for name in names]
    by_name, (usual, count) = _by_name([name.rpartition("/")[2] for name in names]), Counter(folders).most_common(1)[0]
    if count == len(names) or (count > 0.8 * len(names) and _groups_well(by_name)):
        return [person if folder == usual else "" for person, folder in zip(by_name, folders, strict=True)]
    # In anna/indoor and indoor/anna alike, people outnumber the other folders.
    levels = [[f[max(len(f) - up, 0)] if f else "(top folder)" for f in folders] for up in (1, 2, 3)]
    return max(levels, key=lambda people: len(set(people)))


def _by_name(files: list[str]) -> list[str]:
    guesses = []
    for naming in _NAMINGS:
        spellings: dict[str, str] = {}
        found = (None if _CAMERA.fullmatch(file.partition(".")[0]) else re.fullmatch(naming, file) for file in files)
        guesses.append([spellings.setdefault(match[1].lower(), match[1]) if match else "" for match in found])
    if _groups_well(guesses[0]):
        return guesses[0]
    return max(filter(_groups_well, guesses), key=lambda people: len(set(people)), default=guesses[0])


def _groups_well(people: list[str]) -> bool:
    counts = Counter(filter(None, people))
    return len(counts) > 1 and 2 * sum(count for count in counts.values() if count > 1) > len(people)
