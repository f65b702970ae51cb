"""Routes that search, and export what they find."""

from io import StringIO
from typing import Annotated, Any, Literal

import anyio
from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from framesift.pipeline.query import Hits
from framesift.pipeline.query.hit import as_table
from framesift.pipeline.store.sources import Source
from framesift.pipeline.text import parse_box, write_csv
from framesift.pipeline.web import schema
from framesift.pipeline.web.browsing import Text
from framesift.pipeline.web.files import OfflineError, decode, find_file, find_keyframe, turn
from framesift.pipeline.web.showing import FILE_BODY
from framesift.pipeline.web.state import Current, State
from framesift.pipeline.web.uploads import Upload
from framesift.tasks.arrays import Box
from framesift.tasks.media.geometry import PREVIEW_SIDE
from framesift.tasks.media.query import read_query

router = APIRouter(prefix="/api")

_NO_PREVIEW = 16  # pixels; only topics look at it, and a large one takes time to make and to hand over


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not pass for none

    at: float | None = Field(None, ge=0, allow_inf_nan=False, description="Seconds into a video.")
    page: int = Field(1, ge=1)
    box: Text | None = Field(None, description="X0,Y0,X1,Y1 in pixels.")
    top: int = Field(20, ge=1, le=10_000)
    ranking: Literal["default", "tfidf", "topics"] = "default"
    where: list[Text] = Field([], max_length=20, description="Conditions such as year>=1950.")
    points: int = Field(0, ge=0, le=200, description="The most matching points to give with a hit.")
    format: Literal["json", "csv", "edl", "otio"] = "json"

    def corners(self) -> Box | None:
        return None if self.box is None else parse_box(self.box)

    def options(self) -> dict[str, Any]:
        return {"top": self.top, "ranking": self.ranking, "where": self.where, "points": self.points}


class SearchWithFile(Search):
    file: str = Field(description="The id of a source or an upload.")


@router.post("/search", response_model=schema.Found, openapi_extra=FILE_BODY)
async def search_with_body(request: Request, state: Current, asked: Annotated[Search, Query()]) -> Response:
    """Search with the picture or video in the body, which is not kept."""
    async with request.app.state.uploads.received(request) as body:
        return await anyio.to_thread.run_sync(_search, request, state, body, asked)


@router.get("/search", response_model=schema.Found)
def search_with_file(request: Request, state: Current, asked: Annotated[SearchWithFile, Query()]) -> Response:
    """Search with a source or an upload. An offline source's nearest keyframe stands in for it."""
    found = find_file(request, state, asked.file)
    try:
        return _search(request, state, found, asked)
    except OfflineError:
        assert isinstance(found, Source)
        keyframe = find_keyframe(state, found, asked.at, asked.page)
        with turn:
            hits = state.index.search_keyframe(keyframe, box=asked.corners(), **asked.options())
        return _answer(state, hits, asked.format, stored=True)


def _search(request: Request, state: State, file: Source | Upload, asked: Search) -> Response:
    pixels = state.snapshot.settings.features.pixels
    side = PREVIEW_SIDE if asked.ranking == "topics" else _NO_PREVIEW
    picture = decode(request, file, read_query, pixels, asked.at, asked.corners(), asked.page, side)
    with turn:
        hits = state.index.search_picture(picture, **asked.options())
    return _answer(state, hits, asked.format, stored=False)


def _answer(state: State, hits: Hits, format: str, stored: bool) -> Response:
    if format == "json":
        # Checking every point against `schema.Found` would take a part of the search's own time.
        found = {"state": state.name, "stored": stored, "hits": [schema.hit(state, hit) for hit in hits]}
        return Response(to_json(found), media_type="application/json")
    text, media_type = (
        (_as_csv(hits), "text/csv") if format == "csv" else (_as_timeline(hits, format), "text/plain")
    )
    return Response(text, 200, {"Content-Disposition": f'attachment; filename="hits.{format}"'}, media_type)


def _as_csv(hits: Hits) -> str:
    text = StringIO()
    write_csv(text, *as_table(hits))
    return "\ufeff" + text.getvalue()  # without this mark, Excel garbles accents


def _as_timeline(hits: Hits, format: str) -> str:
    from framesift.pipeline.query import timeline  # needs an extra

    shots = [(hit.source, hit.start, hit.end) for hit in hits if hit.verified]
    ranges = [(path, start, end) for path, start, end in shots if start is not None and end]
    if not ranges:
        raise HTTPException(422, "There is no verified shot of video to export.")
    try:
        events = timeline.events(ranges)
    except OSError:
        raise HTTPException(
            409, "A timeline needs its videos' timecodes, and one of them is offline."
        ) from None
    return timeline.as_edl(events) if format == "edl" else timeline.as_otio(events)
