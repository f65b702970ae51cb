"""What the storage says of a file or a folder's entries. A folder may hold millions."""

import os
import posixpath
import stat
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from framesift.pipeline.locations import file_system, is_local, is_web, reaching

# What the back ends call a file's time of modification, or its version.
_STAMPS = "mtime", "ETag", "etag", "LastModified", "last_modified", "Last-Modified", "modify", "CRC"
_KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}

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
        info = files.info(path) | {"name": path, "islink": False}
    if is_web(files) and info.get("mimetype") == "text/html" and urlsplit(info["url"]).path[-1:] in ("", "/"):
        info["type"] = "directory"  # a server's index page
    return _entry(info)


def entries(location: str) -> Iterator[Entry]:
    """List a folder."""
    files, path = file_system(location)
    with reaching(location):
        if is_local(files):
            yield from _on_disk(path)
        elif is_web(files):
            yield from _on_page(files, path)
        else:
            yield from map(
                _entry, _on_s3(files, path) if "s3" in files.protocol else files.ls(path, detail=True)
            )


def _entry(info: Info) -> Entry:
    stamp = next((str(info[key]) for key in _STAMPS if key in info), "")
    kind = "link" if info.get("islink") else info["type"]
    return Entry(posixpath.basename(info["name"].rstrip("/")), kind, info["size"] or 0, stamp)


def _on_page(files: Any, path: str) -> Iterator[Entry]:
    """An index page gives only names. As folders, they are each asked what they really are."""
    names = {link.removeprefix(f"{path}/").removeprefix("./").rstrip("/") for link in files.ls(path, False)}
    for name in names - {"", ".", ".."}:
        if not set(name) & set("/?#:"):  # such as a link that sorts the page
            yield Entry(name, "directory", 0, "")


# fsspec's `ls` holds a kilobyte for each entry, so these two yield them one at a time.


def _on_disk(path: str) -> Iterator[Entry]:
    with os.scandir(path) as found:
        for entry in found:
            try:
                status = entry.stat(follow_symlinks=False)
            except FileNotFoundError:  # deleted meanwhile
                continue
            kind = _KINDS.get(stat.S_IFMT(status.st_mode), "other")
            yield Entry(entry.name, kind, status.st_size, str(status.st_mtime))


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
