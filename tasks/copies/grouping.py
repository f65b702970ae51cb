"""Gather copies round the best of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from framesift.tasks.arrays import Box
from framesift.tasks.copies.links import WHOLE, Link, Role

MIN_OVERLAP = 0.35  # with a group's best; so a crop to half belongs, and a collage of several doesn't
MIN_COMMON = 0.04  # of the best, which all members must show; the two halves of a diptych have none
COMPRESSED = 2.5  # a file that is this many times smaller than another has lost what thumbnails don't show
FAITHFUL, FAITHFUL_TURNED = 0.55, 0.35  # of their features, which two good copies of one size share


def group(links: Iterable[Link], sizes: Sequence[int | None]) -> list[dict[int, bool]]:
    """Each group's members, the best first, and whether to keep them.

    `sizes` are those of the files, and None for a keyframe that is only a part of its file. Every member is
    linked to the best itself, so nothing joins by a chain. One may go only for a substitute that stays.
    """
    near: dict[int, dict[int, Link]] = defaultdict(dict)
    for link in links:
        if link.overlap >= MIN_OVERLAP:
            near[link.a.keyframe][link.b.keyframe] = link
            near[link.b.keyframe][link.a.keyframe] = link.reversed()

    def replaces(a: int, b: int) -> bool:
        link, size, other = near[a][b], sizes[a], sizes[b]
        return link.a.role is Role.SUBSTITUTE and bool(size and other and size >= _bytes_needed(link) * other)

    def merit(a: int) -> tuple[int, ...]:
        """Not made from another; the way round that most are; standing in for most; most like the rest."""
        return (
            -sum(map(_is_derived, near[a].values())),
            sum(link.upright for link in near[a].values()),
            sum(replaces(a, b) for b in near[a]),
            sum(link.inliers for link in near[a].values()),
            sizes[a] or 0,
            -a,
        )

    ranks = {keyframe: rank for rank, keyframe in enumerate(sorted(near, key=merit, reverse=True))}
    groups, taken = [], set[int]()
    for best in ranks:
        if best in taken:
            continue
        members, common = {best: True}, WHOLE
        for other in sorted((other for other in near[best] if other not in taken), key=ranks.__getitem__):
            if narrowed := _common(common, near[best][other].a.shared):
                members[other] = not any(members.get(kept) and replaces(kept, other) for kept in near[other])
                common = narrowed
        if len(members) > 1:
            groups.append(members)
            taken.update(members)
    return groups


def _is_derived(link: Link) -> bool:
    """Whether its first end is the second in a frame, or a part or a reduction of it."""
    if Role.MOUNT in (link.a.role, link.b.role):
        return link.a.role is Role.MOUNT
    return link.a.role is Role.NONE and link.b.role is not Role.NONE


def _bytes_needed(link: Link) -> float:
    """How large a substitute's file must be, against the other's. Thumbnails don't show all compression."""
    peers = link.b.role in (Role.VERSION, Role.SUBSTITUTE)
    if link.matched < (FAITHFUL if link.upright else FAITHFUL_TURNED):
        return COMPRESSED if peers else 1  # one has lost detail, and only the bytes can tell which
    return 1 if peers and link.upright else 1 / COMPRESSED


def _common(first: Box, second: Box) -> Box | None:
    (x0, y0), (x1, y1) = map(max, first[:2], second[:2]), map(min, first[2:], second[2:])
    return (x0, y0, x1, y1) if x1 > x0 and (x1 - x0) * (y1 - y0) >= MIN_COMMON else None
