"""The settings that decide what an index holds. They come from flags or TOML, and are recorded in it."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from framesift.tasks.errors import UsageError
from framesift.tasks.features.settings import PRESETS, FeatureSettings
from framesift.tasks.vocabulary.size import MAX_WORDS

Record = TypeVar("Record", "Settings", FeatureSettings)

_SPELLINGS = {int: "a whole number", bool: "true or false", float: "a number with a decimal point"}
_RANGES = {"words": (2, MAX_WORDS), "pixels": (1_000, 50_000_000), "max_features": (1, 50_000)}


@dataclass(frozen=True)
class Settings:
    """Two indexes with equal settings and one vocabulary describe a picture alike."""

    features: FeatureSettings = field(default_factory=FeatureSettings)
    words: int | None = None  # None follows the size of the corpus
    keep_descriptors: bool = False
    stability: bool = False  # keep only those features of a video that persist between frames

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Settings":
        return cls(**{**record, "features": FeatureSettings(**record["features"])})

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """Apply `changes`, named as in a settings file. A preset comes first, and the rest refine it."""
        for name, value in changes.items():
            _check(name, value)
        features = PRESETS[changes["preset"]] if "preset" in changes else self.features
        return _with(replace(self, features=_with(features, changes)), changes)


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a TOML file of `name = value` lines. Names may be spelled as flags are."""
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}") from error
    return {name.lower().replace("-", "_"): value for name, value in table.items()}


def _with(record: Record, changes: Mapping[str, Any]) -> Record:
    return replace(record, **{name: changes[name] for name in asdict(record) if name in changes})


def _check(name: str, value: Any) -> None:
    kinds = {
        "preset": str,
        "words": int,
        "keep_descriptors": bool,
        "stability": bool,
        **get_type_hints(FeatureSettings),
    }
    if name not in kinds:
        known = difflib.get_close_matches(name, kinds, n=1) or kinds
        raise UsageError(f"There is no setting {name!r}; try {', '.join(known)}.")
    if choices := tuple(PRESETS) if name == "preset" else get_args(kinds[name]):
        if value not in choices:
            raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    elif type(value) is not kinds[name]:
        raise UsageError(f"{name} must be {_SPELLINGS[kinds[name]]}, not {value!r}.")
    elif name in _RANGES:
        low, high = _RANGES[name]
        if not low <= value <= high:
            raise UsageError(f"{name} must be from {low:,} to {high:,}, not {value:,}.")
