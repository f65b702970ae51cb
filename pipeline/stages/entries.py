"""What the storage says of a file or a folder's entries, in few bytes, as a folder may hold millions."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from framesift.pipeline.locations import file_system, is_local, reaching

# What the back ends call a file's time of modification, or its version.
_STAMPS = "mtime", "ETag", "etag", "LastModified", "last_modified", "Last-Modified", "modify", "CRC"

Info = dict[str, Any]  # what fsspec says of a file


class Entry(NamedTuple):
    name: str
    kind: str  # file, directory, link or other
    size: int
    stamp: str


def describe(location: str) -> Entry:
    """Describe what is at `location`, following links."""
    files, path = file_system(location)
    with reaching(location):
        return _entry(files.info(path) | {"islink": False})


def entries(location: str) -> list[Entry]:
    """List a folder, in order of name."""
    files, path = file_system(location)
    with reaching(location):
        if is_local(files):
            infos = _on_disk(files, path)
        else:
            infos = _on_s3(files, path) if "s3" in files.protocol else files.ls(path, detail=True)
        return sorted(map(_entry, infos))


def _entry(info: Info) -> Entry:
    stamp = next((str(info[key]) for key in _STAMPS if key in info), "")
    kind = "link" if info.get("islink") else info["type"]
    return Entry(posixpath.basename(info["name"].rstrip("/")), kind, info["size"] or 0, stamp)


# fsspec's `ls` holds a kilobyte for each entry, so these two yield them one at a time.


def _on_disk(files: Any, path: str) -> Iterator[Info]:
    with os.scandir(path) as found:
        for entry in found:
            with suppress(FileNotFoundError):  # deleted meanwhile
                yield files.info(entry)


def _on_s3(files: Any, path: str) -> Iterator[Info]:
    bucket, _, key = path.partition("/")
    prefix = key and f"{key.rstrip('/')}/"
    request = {"Bucket": bucket, "Prefix": prefix, "Delimiter": "/", **files.req_kw}
    while True:
        page = files.call_s3("list_objects_v2", **request)
        for folder in page.get("CommonPrefixes", ()):
            if folder["Prefix"] != f"{prefix}/":
                yield {"name": folder["Prefix"], "type": "directory", "size": 0}
        for file in page.get("Contents", ()):
            if file["Key"] != prefix:  # the empty object by which consoles mark a folder
                yield {"name": file["Key"], "type": "file", "size": file["Size"], "ETag": file["ETag"]}
        if not page.get("IsTruncated"):
            return
        request["ContinuationToken"] = page["NextContinuationToken"]
