"""The files that commands write beside what they print. One replaces only an earlier result."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from framesift.pipeline.locations import Location
from framesift.tasks.errors import UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

_SOFTWARE, _MAKER = 0x0131, "framesift"  # an EXIF tag, and what it holds in a sheet


def is_sheet(path: Path) -> bool:
    from PIL import Image

    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path) as picture:
        return bool(picture.getexif().get(_SOFTWARE) == _MAKER)
    return False


def check_replaceable(location: Location, is_result: Callable[[Path], bool] = is_sheet) -> None:
    """Call this before the work, so that a mistake is not found after an hour of it."""
    if not (path := Path(location)).parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} to write {path.name} in.")
    if path.is_dir() or (path.exists() and path.stat().st_size and not is_result(path)):
        raise UsageError(f"That would overwrite {path}, which is no earlier result of this kind.")


def save_sheet(sheet: "Image", path: Location) -> None:
    """Save a picture with the mark that `is_sheet` looks for."""
    tags = sheet.getexif()
    tags[_SOFTWARE] = _MAKER
    sheet.save(path, exif=tags)
