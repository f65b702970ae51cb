"""A trained classifier as one file: NumPy's .npz, with its description as JSON and no pickle."""

import json
import uuid
import zlib
from collections.abc import Mapping
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from framesift.pipeline.locations import Location, file_system, is_local, split
from framesift.tasks.errors import FramesiftError, UsageError

SUFFIX = ".npz"
_HEADER = "framesift"  # the array that holds the JSON
_VERSION = 1


class Trained(NamedTuple):
    method: str
    options: dict[str, Any]
    classes: list[str]
    arrays: Mapping[str, NDArray[Any]]

    @property
    def description(self) -> dict[str, Any]:
        """All but the arrays, as JSON can hold it."""
        return {"method": self.method, "options": self.options, "classes": self.classes}


def check_free(location: Location) -> None:
    """Refuse a place that holds anything but an earlier classifier."""
    files, path = file_system(location)
    if not path.lower().endswith(SUFFIX):
        raise UsageError(f"A model is saved in a file that ends in {SUFFIX}, not in {location}.")
    if is_local(files) and not files.isdir(folder := split(path)[0]):  # found now, not after the training
        raise UsageError(f"There is no folder {folder} to save the model in.")
    if files.exists(path):
        try:
            read_classifier(location)
        except (FramesiftError, OSError):
            raise UsageError(f"That would overwrite {location}, which is not a saved model.") from None


def write_classifier(location: Location, trained: Trained) -> None:
    """The file appears whole or not at all."""
    header = json.dumps({"version": _VERSION, **trained.description})
    np.savez(content := BytesIO(), allow_pickle=False, **{_HEADER: np.array(header), **trained.arrays})
    files, path = file_system(location)
    draft = f"{path}.{uuid.uuid4().hex}"
    try:
        files.pipe_file(draft, content.getvalue())
        files.mv(draft, path)
    finally:
        if files.exists(draft):
            files.rm_file(draft)


def read_classifier(location: Location) -> Trained:
    files, path = file_system(location)
    with files.open(path, "rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(arrays.pop(_HEADER).item())
            if header["version"] != _VERSION:
                raise FramesiftError(f"{location} was saved by another version of framesift. Train it again.")
            return Trained(header["method"], header["options"], header["classes"], arrays)
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error):
            raise FramesiftError(f"{location} is damaged, or is not a model that framesift saved.") from None
