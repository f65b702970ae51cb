"""The manifest: the one file of an index that changes, and which names all the others."""

import json
import re
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from framesift.pipeline.locations import Location, Result
from framesift.pipeline.settings import Settings
from framesift.pipeline.store.folder import MANIFEST, WORK, DamagedIndexError, Folder
from framesift.pipeline.store.places import folder_at
from framesift.tasks.errors import FramesiftError

MARKER = "framesift-index.txt"  # there from the start of the first build, long before the manifest
FORMAT_VERSION = 1
_CHECKSUM = b', "checksum": '  # the last key: a CRC-32 of all that comes before this
_PIECE_NAMES = re.compile(r"[a-z]+/[0-9a-f]{16}")

Rows = list[list[int]]  # ranges of a segment's keyframes, each a start and an exclusive stop


class Piece(NamedTuple):
    """Where a piece is, and what it must hold."""

    name: str
    files: dict[str, list[int]]  # size and CRC-32, by name

    @property
    def size(self) -> int:
        return sum(size for size, _ in self.files.values())

    @property
    def sizes(self) -> dict[str, int]:
        """Of the files, by their names in the index."""
        return {f"{self.name}/{name}": size for name, (size, _) in self.files.items()}

    @property
    def packed(self) -> bool:
        return self.name.startswith(f"{WORK}/")

    @property
    def fingerprint(self) -> int:
        """A number that is equal for pieces with equal content."""
        return zlib.crc32(json.dumps(self.files, sort_keys=True).encode())


class SegmentEntry(NamedTuple):
    """A segment, and which of its keyframes no longer count."""

    piece: Piece
    keyframes: int
    features: int
    removed: Rows

    @property
    def live_keyframes(self) -> int:
        return self.keyframes - sum(stop - start for start, stop in self.removed)


class Basis(NamedTuple):
    """What all segments of a state were made with."""

    settings: Settings
    vocabulary: Piece
    shared: bool  # the vocabulary comes from another index, and so is never retrained unasked


class AnalysisEntry(NamedTuple):
    """A model, and the blocks that hold each keyframe's results."""

    settings: dict[str, Any]
    made_from: int  # a fingerprint of the vocabulary or analysis that it needs
    fitted_on: int  # keyframes
    model: Piece
    blocks: list[Piece]


@dataclass(frozen=True)
class Manifest:
    """One published state of an index."""

    basis: Basis
    frequencies: Piece
    sources: Piece
    segments: list[SegmentEntry]
    counts: dict[str, int]  # of images, videos, keyframes, features, words, failed, partial and skipped
    analyses: dict[str, AnalysisEntry]

    @property
    def pieces(self) -> list[Piece]:
        return [
            self.basis.vocabulary,
            self.frequencies,
            self.sources,
            *(entry.piece for entry in self.segments),
            *(piece for entry in self.analyses.values() for piece in (entry.model, *entry.blocks)),
        ]

    def summary(self) -> dict[str, int]:
        """What `framesift info` prints."""
        return {**self.counts, "bytes": len(self.encode()) + sum(piece.size for piece in self.pieces)}

    def encode(self) -> bytes:
        record = {
            "framesift_format": FORMAT_VERSION,
            "settings": asdict(self.basis.settings),
            "counts": self.counts,
            "vocabulary_is_shared": self.basis.shared,
            "vocabulary": self.basis.vocabulary._asdict(),
            "frequencies": self.frequencies._asdict(),
            "sources": self.sources._asdict(),
            "segments": [{**entry._asdict(), "piece": entry.piece._asdict()} for entry in self.segments],
            "analyses": {
                name: {
                    **entry._asdict(),
                    "model": entry.model._asdict(),
                    "blocks": [piece._asdict() for piece in entry.blocks],
                }
                for name, entry in self.analyses.items()
            },
        }
        start = json.dumps(record).encode().removesuffix(b"}")
        return b"%s%s%10d}" % (start, _CHECKSUM, zlib.crc32(start))  # padded, so equal builds are of one size


def read_manifest(folder: Folder) -> Manifest:
    """Read the published state, or say why there is none."""
    try:
        record = json.loads(content := folder.read(MANIFEST))
        if (version := record["framesift_format"]) > FORMAT_VERSION:
            raise FramesiftError(
                f"{folder.root} has format version {version}, and this framesift reads up to version "
                f"{FORMAT_VERSION}. Upgrade framesift to use it."
            )
        if "checksum" in record and record["checksum"] != zlib.crc32(content.rpartition(_CHECKSUM)[0]):
            raise ValueError("it does not match its checksum")
        settings = Settings.from_json(record["settings"])
        return Manifest(
            Basis(settings, _piece(**record["vocabulary"]), record["vocabulary_is_shared"]),
            _piece(**record["frequencies"]),
            _piece(**record["sources"]),
            [SegmentEntry(**{**entry, "piece": _piece(**entry["piece"])}) for entry in record["segments"]],
            record["counts"],
            {name: _analysis(**entry) for name, entry in record["analyses"].items()},
        )
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError, AttributeError) as error:
        if not folder.exists(MARKER):
            raise FramesiftError(f"There is no framesift index at {folder.root}.") from None
        if isinstance(error, FileNotFoundError):
            raise DamagedIndexError(
                f"{folder.path(MANIFEST)} is missing: the first build has not finished. "
                "If it was stopped, run it again to resume."
            ) from None
        raise DamagedIndexError(f"{folder.path(MANIFEST)} is damaged.") from error


def with_manifest(folder: Folder, use: Callable[[Manifest], Result]) -> Result:
    """Use the published state, and try again if a writer replaced it and tidied up meanwhile."""
    while True:
        manifest = read_manifest(folder)
        try:
            return use(manifest)
        except DamagedIndexError:
            if read_manifest(folder) == manifest:
                raise


def read_summary(index: Location) -> dict[str, int]:
    """What `Snapshot.open(index).summary()` gives or raises, without loading NumPy or Arrow."""
    folder = folder_at(index)

    def summary(manifest: Manifest) -> dict[str, int]:
        for piece in () if folder.remote else manifest.pieces:
            folder.check_sizes(piece.sizes)
        return manifest.summary()

    return with_manifest(folder, summary)


def _analysis(model: dict[str, Any], blocks: list[dict[str, Any]], **rest: Any) -> AnalysisEntry:
    return AnalysisEntry(model=_piece(**model), blocks=[_piece(**piece) for piece in blocks], **rest)


def _piece(name: str, files: dict[str, list[int]]) -> Piece:
    """An index may be a stranger's, and its names become paths in the cache."""
    if not _PIECE_NAMES.fullmatch(name) or any(".." in file for file in files):
        raise ValueError(f"{name} leads out of the index")
    return Piece(name, files)
