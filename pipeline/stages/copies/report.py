"""What `duplicates` found: pairs, groups, and a sheet to review."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from framesift.pipeline.stages.copies.jobs import Part
from framesift.pipeline.store.segment import Segment
from framesift.pipeline.store.snapshot import Keyframe, Snapshot
from framesift.tasks.copies.grouping import group
from framesift.tasks.copies.links import Link

if TYPE_CHECKING:
    from PIL.Image import Image

_CONTINUOUS = 1.5  # seconds within which two keyframes of a video are neighbours


@dataclass(frozen=True)
class Pair:
    """Two stills, pages or shots that show one picture. Times are seconds, and None for a still."""

    a: str
    b: str
    a_time: float | None  # of the keyframe that matches best
    b_time: float | None
    inliers: int  # places whose features fit the map between the two; 0 if they were compared as wholes
    overlap: float  # the share of the wider view that both show
    a_page: int | None  # from 1; None unless the source has several
    b_page: int | None
    mirrored: bool


@dataclass(frozen=True)
class Member:
    """A still, page or shot of a group."""

    group: int  # from 1
    source: str
    page: int | None
    time: float | None
    width: int
    height: int
    best: bool  # the first of each group
    keep: bool  # false only if a member that is kept shows all that this one does, as finely


class Name(NamedTuple):
    """What keyframes are ordered by. All but `time` is equal within a shot."""

    side: int
    source: str
    page: int
    start: float
    time: float

    @property
    def shot(self) -> tuple[int, str, int, float]:
        return self[:4]


class Keyframes:
    """The keyframes of one index or two, numbered through all of their segments."""

    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        self.snapshots, self.two_sided = snapshots, len(snapshots) == 2
        self._starts = [0, snapshots[0].firsts[-1]][: len(snapshots)]
        self.parts = [
            Part(snapshot.folder, segment.entry, side, self._starts[side] + first)
            for side, snapshot in enumerate(snapshots)
            for segment, first in zip(snapshot.segments, snapshot.firsts, strict=False)
        ]

    def __getitem__(self, keyframe: int) -> Keyframe:
        side, segment, number = self._locate(keyframe)
        return self.snapshots[side].keyframe(segment, number)

    def name(self, keyframe: int) -> Name:
        place = self[keyframe]
        return Name(
            self._locate(keyframe)[0], place.source, place.page or 0, place.start or 0, place.time or 0
        )

    def file_size(self, keyframe: int) -> int:
        side, segment, number = self._locate(keyframe)
        return self._sizes[side][segment.row(number).source]

    def thumbnail(self, keyframe: int) -> bytes:
        _, segment, number = self._locate(keyframe)
        return segment.thumbnail(number)

    @cached_property
    def _sizes(self) -> list[dict[int, int]]:
        tables = (snapshot.source_table for snapshot in self.snapshots)
        return [dict(zip(own["id"].to_pylist(), own["size"].to_pylist(), strict=True)) for own in tables]

    def _locate(self, keyframe: int) -> tuple[int, Segment, int]:
        side = bisect_right(self._starts, keyframe) - 1
        return side, *self.snapshots[side].locate(keyframe - self._starts[side])


class Duplicates:
    """`pairs` is in order of name, and holds two stills or shots at most once.

    `groups` lists the members of all groups, each group's best first; it is None unless it was asked for.
    """

    def __init__(self, keyframes: Keyframes, links: Sequence[Link], grouped: bool) -> None:
        self._keyframes = keyframes
        self._names = {end.keyframe: keyframes.name(end.keyframe) for link in links for end in link[:2]}
        self._links = self._best_by_shots(links)
        self.pairs = [self._pair(link) for link in self._links]
        self._members = self._group() if grouped else []
        self.groups = [member for member, _ in self._members] if grouped else None

    def sheet(self) -> "Image":
        """Draw the groups if there are any, or else the pairs, the least overlap first."""
        from framesift.pipeline.stages.copies.sheet import draw_groups, draw_pairs

        if self._members:
            return draw_groups(self._keyframes, self._members)
        return draw_pairs(self._keyframes, sorted(self._links, key=lambda link: round(link.overlap, 1)))

    def _best_by_shots(self, links: Iterable[Link]) -> list[Link]:
        rated = []
        for link in links:
            a, b = self._names[link.a.keyframe], self._names[link.b.keyframe]
            if a.shot != b.shot:
                a, b, link = (a, b, link) if a < b else (b, a, link.reversed())
                rated.append(((a.shot, b.shot), -link.inliers, a.time, b.time, -link.overlap, link))
        best: dict[object, Link] = {}
        for shots, *_, link in sorted(rated, key=lambda row: row[:-1]):
            best.setdefault(shots, link)
        return [link for link in best.values() if not self._runs_on(link)]

    def _runs_on(self, link: Link) -> bool:
        """Whether it only joins the two sides of a boundary, such as a title that stays through a fade."""
        a, b = self._names[link.a.keyframe], self._names[link.b.keyframe]
        abut = a[:2] == b[:2] and self._keyframes[link.a.keyframe].end == b.start
        return abut and b.time - a.time < _CONTINUOUS

    def _pair(self, link: Link) -> Pair:
        a, b = self._keyframes[link.a.keyframe], self._keyframes[link.b.keyframe]
        overlap = round(link.overlap, 3)
        return Pair(a.source, b.source, a.time, b.time, link.inliers, overlap, a.page, b.page, link.mirrored)

    def _group(self) -> list[tuple[Member, int]]:
        """The members, with their keyframes."""
        linked = sorted(
            {end.keyframe for link in self._links for end in link[:2]}, key=self._names.__getitem__
        )
        shown = list({self._names[keyframe].shot: keyframe for keyframe in linked}.values())  # one a shot
        numbers = {self._names[keyframe].shot: number for number, keyframe in enumerate(shown)}
        places = [self._keyframes[keyframe] for keyframe in shown]
        links = (
            link.between(*(numbers[self._names[end.keyframe].shot] for end in link[:2]))
            for link in self._links
        )
        # A page or a shot can't go without the rest of its file.
        sizes = [
            None if place.page or place.time is not None else self._keyframes.file_size(keyframe)
            for place, keyframe in zip(places, shown, strict=True)
        ]
        members = []
        for count, kept in enumerate(sorted(group(links, sizes), key=min), 1):
            for rank, (number, keep) in enumerate(kept.items()):
                place = places[number]
                fields = place.source, place.page, place.time, place.width, place.height
                members.append((Member(count, *fields, best=rank == 0, keep=keep), shown[number]))
        return members
