"""Routes that take a file, and show one as a picture or a video."""

from io import BytesIO
from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request, Response
from PIL import Image

from framesift.pipeline.store.sources import Source
from framesift.pipeline.web import schema
from framesift.pipeline.web.browsing import Text
from framesift.pipeline.web.files import find_file, find_keyframe, find_source, open_file, turn
from framesift.pipeline.web.state import Current, State
from framesift.pipeline.web.uploads import Upload
from framesift.pipeline.web.video import read_clock, send_video
from framesift.tasks.media.geometry import PREVIEW_SIDE
from framesift.tasks.media.probe import probe
from framesift.tasks.media.query import read_query
from framesift.tasks.media.stills import count_pages

router = APIRouter(prefix="/api")

Moment = Annotated[float | None, Query(ge=0, allow_inf_nan=False, description="Seconds into a video.")]
Page = Annotated[int, Query(ge=1)]

FILE_BODY = {"requestBody": {"content": {"application/octet-stream": {}}, "required": True}}
_LARGE_SIDE = 1600


class Jpeg(Response):
    media_type = "image/jpeg"

    def __init__(self, content: bytes, status_code: int = 200) -> None:
        super().__init__(content, status_code, {"Cache-Control": "private, max-age=3600"})


@router.post("/uploads", openapi_extra=FILE_BODY)
async def upload(request: Request, name: Text = "upload") -> schema.File:
    """Keep the picture or video in the body, to show it and to search with it by its id."""
    kept = await request.app.state.uploads.keep(request, name)
    return await anyio.to_thread.run_sync(_describe_upload, kept, 1)


@router.get("/files/{file}")
def describe(request: Request, state: Current, file: str, page: Page = 1) -> schema.File:
    """A source or an upload, with the size of `page`."""
    found = find_file(request, state, file)
    return (
        _describe_upload(found, page) if isinstance(found, Upload) else _describe_source(state, found, page)
    )


@router.get("/files/{file}/thumbnail", response_class=Jpeg)
def thumbnail(state: Current, file: str, at: Moment = None, page: Page = 1) -> Jpeg:
    """The index's small picture of a source's nearest keyframe."""
    segment, number = state.snapshot.locate(find_keyframe(state, find_source(state, file), at, page))
    return Jpeg(segment.thumbnail(number))


@router.get("/files/{file}/picture", response_class=Jpeg)
def picture(request: Request, state: Current, file: str, at: Moment = None, page: Page = 1) -> Jpeg:
    """A large picture of a page or a moment, in any format that can be indexed."""
    encoded = BytesIO()
    with open_file(find_file(request, state, file)) as opened, turn:
        shown = read_query(opened, _LARGE_SIDE**2, at, None, page, _LARGE_SIDE).preview
        Image.fromarray(shown).save(encoded, "JPEG", quality=88)
    return Jpeg(encoded.getvalue())


@router.get("/files/{file}/video", response_class=Response)
def video(request: Request, state: Current, file: str) -> Response:
    """The bytes of an MP4, QuickTime, WebM or Matroska file, or the `Range` of them that is asked for."""
    found = find_file(request, state, file)
    return send_video(open_file(found), found.size, request.headers.get("range", ""))


@router.get("/files/{file}/clock")
def clock(request: Request, state: Current, file: str) -> schema.Clock:
    """What a player needs to find a time in the bytes of `/video`."""
    with open_file(find_file(request, state, file)) as opened:
        return read_clock(opened)


def _describe_source(state: State, source: Source, page: int) -> schema.File:
    place = schema.place(state, find_keyframe(state, source, None, page))
    keyframes = state.directory.keyframes(source.id)
    return schema.File(
        **place,
        video=source.video,
        pages=1 if source.video else len(keyframes),
        keyframes=state.directory.times[keyframes].tolist() if source.video else [],
    )


def _describe_upload(upload: Upload, page: int) -> schema.File:
    with open_file(upload) as opened, turn:
        shown, media = read_query(opened, PREVIEW_SIDE**2, page=page), probe(opened)
        return schema.File(
            file=upload.id,
            name=upload.name,
            video=media.kind == "video",
            duration=media.duration,
            pages=1 if media.kind == "video" else count_pages(opened),
            width=shown.width,
            height=shown.height,
        )
