"""What the API answers with. Ids are strings, since JavaScript's numbers are too short for them."""

from typing import Any

from pydantic import BaseModel

from framesift.pipeline import query
from framesift.pipeline.locations import split
from framesift.pipeline.store.snapshot import Keyframe
from framesift.pipeline.text import printable
from framesift.pipeline.web.state import State


class Summary(BaseModel):
    name: str
    state: str
    counts: dict[str, int]
    columns: list[str]
    topics: bool
    map: bool
    upload_limit: int


class Place(BaseModel):
    """A keyframe. `start` and `end` are its shot's, and `duration` is its video's."""

    file: str
    source: str
    name: str
    page: int | None
    time: float | None
    start: float | None
    end: float | None
    duration: float | None
    width: int
    height: int


class Source(Place):
    """A source, by its middle keyframe."""

    keyframes: int
    columns: dict[str, str]


class Sources(BaseModel):
    total: int
    sources: list[Source]


class Shots(BaseModel):
    total: int
    shots: list[Place]


class File(BaseModel):
    """A source or an upload. Only a source has a `source` path, and `keyframes` at these times."""

    file: str
    name: str
    source: str | None = None
    video: bool
    duration: float | None
    pages: int
    width: int
    height: int
    keyframes: list[float] = []


class Clock(BaseModel):
    """The timestamps in a video's file, in seconds, at which it starts and ends."""

    origin: float
    end: float


class Hit(Place):
    score: float
    inliers: int
    verified: bool
    mirrored: bool
    outline: list[list[float]] | None
    points: list[list[float]]
    columns: dict[str, str]


class Found(BaseModel):
    """`stored` says that the query's source is offline, and that its nearest keyframe stood in."""

    state: str
    stored: bool
    hits: list[Hit]


class Topic(BaseModel):
    topic: int
    share: float
    keyframes: list[Place]


class Cell(Place):
    """One of the `count` keyframes in a cell of the map."""

    column: int
    row: int
    count: int


def place(state: State, keyframe: int, known: Keyframe | query.Hit | None = None) -> dict[str, Any]:
    """The fields of a `Place`."""
    found = known or state.snapshot.keyframe(*state.snapshot.locate(keyframe))
    source_id, path = int(state.directory.source_ids[keyframe]), printable(found.source)
    return {
        "file": str(source_id),
        "source": path,
        "name": split(path)[1],
        "duration": None if found.time is None else state.directory.duration(source_id),
        **{name: getattr(found, name) for name in ("page", "time", "start", "end", "width", "height")},
    }


_OF_A_HIT = [name for name in Hit.model_fields if name not in Place.model_fields]


def hit(state: State, found: query.Hit) -> dict[str, Any]:
    """The fields of a `Hit`."""
    return place(state, found.keyframe, found) | {name: getattr(found, name) for name in _OF_A_HIT}
