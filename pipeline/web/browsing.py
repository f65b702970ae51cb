"""Routes that list what the index holds. None of them touches the archive."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import StringConstraints

from framesift.pipeline.locations import split
from framesift.pipeline.store.directory import Kind
from framesift.pipeline.text import printable
from framesift.pipeline.web import schema
from framesift.pipeline.web.files import find_source
from framesift.pipeline.web.schema import place
from framesift.pipeline.web.state import Current

router = APIRouter(prefix="/api")

Text = Annotated[str, StringConstraints(max_length=300)]
Offset = Annotated[int, Query(ge=0)]
Limit = Annotated[int, Query(ge=1, le=200)]
Fraction = Annotated[float, Query(ge=0, le=1)]
Cells = Annotated[int, Query(ge=1, le=40)]


@router.get("/index")
async def summary(request: Request, state: Current) -> schema.Summary:
    """What the index holds. `state` changes whenever the index does."""
    return schema.Summary(
        name=printable(split(state.snapshot.folder.root)[1]),
        state=state.name,
        counts=state.counts,
        columns=state.directory.column_names,
        topics="topics" in state.snapshot.analyses,
        map="embedding" in state.snapshot.analyses,
        upload_limit=request.app.state.uploads.limit,
    )


@router.get("/sources")
def sources(
    state: Current,
    where: Annotated[list[Text], Query(default_factory=list, max_length=20)],
    name: Text = "",
    kind: Kind = "all",
    offset: Offset = 0,
    limit: Limit = 60,
) -> schema.Sources:
    """The searchable sources whose path holds `name`, in order of path."""
    total, found = state.directory.sources(slice(offset, offset + limit), name, kind, where)
    rows = []
    for source in found:
        keyframes = state.directory.keyframes(source.id)
        cover = place(state, keyframes[len(keyframes) // 2 if source.video else 0])
        rows.append(schema.Source(**cover, keyframes=source.keyframes, columns=dict(source.columns)))
    return schema.Sources(total=total, sources=rows)


@router.get("/files/{file}/shots")
def shots(state: Current, file: str, offset: Offset = 0, limit: Limit = 60) -> schema.Shots:
    """The shots or pages of a source, each by its middle keyframe."""
    keyframes = state.directory.shots(find_source(state, file).id)
    rows = [schema.Place(**place(state, keyframe)) for keyframe in keyframes[offset : offset + limit]]
    return schema.Shots(total=len(keyframes), shots=rows)


@router.get("/topics")
def topics(state: Current, topic: int | None = None, limit: Limit = 4) -> list[schema.Topic]:
    """Each topic, or only `topic`, with the keyframes that have most of it. The largest comes first."""
    found = [
        schema.Topic(
            topic=number,
            share=share,
            keyframes=[schema.Place(**place(state, keyframe)) for keyframe in keyframes[:limit]],
        )
        for number, share, keyframes in state.index.topics.listed
        if topic in (None, number)
    ]
    if not found:
        raise HTTPException(404, f"The index has no topic {topic}.")
    return found


@router.get("/map")
def map_(
    state: Current,
    x: Fraction = 0.5,
    y: Fraction = 0.5,
    zoom: Annotated[int, Query(ge=0, le=20)] = 0,
    columns: Cells = 16,
    rows: Cells = 10,
) -> list[schema.Cell]:
    """The cells that hold keyframes, in a grid around `x` and `y`. Each step of `zoom` halves its span."""
    reach = 0.5 ** (zoom + 1)
    return [
        schema.Cell(**place(state, tile.keyframe), column=tile.column, row=tile.row, count=tile.count)
        for tile in state.map.tiles(columns, rows, (x - reach, y - reach, x + reach, y + reach))
    ]
