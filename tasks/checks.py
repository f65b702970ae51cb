"""Check the settings that users give."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar, get_args

from framesift.tasks.errors import UsageError

Settings = TypeVar("Settings")


def settings_from(kind: type[Settings], given: Mapping[str, Any], owner: str) -> Settings:
    """Fill a dataclass. NumPy's numbers become Python's, which JSON can hold."""
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    if unknown := [name for name in given if name not in known]:
        raise UsageError(f"{owner} has no option {unknown[0]!r}, only: {', '.join(known)}.")
    return kind(**{name: own.tolist() if hasattr(own, "tolist") else own for name, own in given.items()})


def check_choice(name: str, value: object, choices: Any) -> None:
    if value not in get_args(choices):
        raise UsageError(f"The {name} is one of {', '.join(get_args(choices))}, not {value!r}.")


def check_count(name: str, value: Any, least: int, most: int) -> None:
    if not hasattr(value, "__index__") or not least <= value <= most:
        raise UsageError(f"The {name} is a whole number from {least:,} to {most:,}, not {value!r}.")
