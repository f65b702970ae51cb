"""A trained classifier as one file: NumPy's .npz, with its description as JSON and no pickle."""

import json
import os
import zlib
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from framesift.pipeline.locations import Location, file_system, is_local, open_file, reaching, split
from framesift.pipeline.store.manifest import FORMAT_VERSION
from framesift.tasks.errors import FramesiftError, UsageError

SUFFIX = ".npz"
_HEADER = "framesift"  # the array that holds the JSON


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
    header = json.dumps({"version": FORMAT_VERSION, **trained.description})
    np.savez(content := BytesIO(), allow_pickle=False, **{_HEADER: np.array(header), **trained.arrays})
    files, path = file_system(location)
    if not is_local(files):  # a put is atomic
        with reaching(os.fspath(location)):
            files.pipe_file(path, content.getvalue())
        return
    draft = Path(f"{path}.{os.urandom(8).hex()}")
    try:
        draft.write_bytes(content.getvalue())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_classifier(location: Location) -> Trained:
    with open_file(location) as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(arrays.pop(_HEADER).item())
            if header["version"] > FORMAT_VERSION:
                raise FramesiftError(f"{location} has a newer format. Upgrade framesift to use it.")
            return Trained(header["method"], header["options"], header["classes"], arrays)
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error):
            raise FramesiftError(f"{location} is damaged, or is not a model that framesift saved.") from None
