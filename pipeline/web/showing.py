"""Routes that take a file, and show one as a picture or a video."""

from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request, Response

from framesift.pipeline.store.sources import Source
from framesift.pipeline.web import decoding, schema
from framesift.pipeline.web.browsing import Text
from framesift.pipeline.web.files import decode, find_file, find_keyframe, find_source, open_file
from framesift.pipeline.web.state import Current, State
from framesift.pipeline.web.uploads import Upload
from framesift.pipeline.web.video import send_video, video_type

router = APIRouter(prefix="/api")

Moment = Annotated[float | None, Query(ge=0, allow_inf_nan=False, description="Seconds into a video.")]
Page = Annotated[int, Query(ge=1)]

FILE_BODY = {"requestBody": {"content": {"application/octet-stream": {}}, "required": True}}


class Jpeg(Response):
    media_type = "image/jpeg"

    def __init__(self, content: bytes, status_code: int = 200) -> None:
        super().__init__(content, status_code, {"Cache-Control": "private, max-age=3600"})


@router.post("/uploads", openapi_extra=FILE_BODY)
async def upload(request: Request, name: Text = "upload") -> schema.File:
    """Keep the picture or video in the body, to show it and to search with it by its id."""
    kept = await request.app.state.uploads.keep(request, name)
    return await anyio.to_thread.run_sync(_describe_upload, request, kept, 1)


@router.get("/files/{file}")
def describe(request: Request, state: Current, file: str, page: Page = 1) -> schema.File:
    """A source or an upload, with the size of `page`."""
    found = find_file(request, state, file)
    if isinstance(found, Upload):
        return _describe_upload(request, found, page)
    return _describe_source(state, found, page)


@router.get("/files/{file}/thumbnail", response_class=Jpeg)
def thumbnail(state: Current, file: str, at: Moment = None, page: Page = 1) -> Jpeg:
    """The index's small picture of a source's nearest keyframe."""
    segment, number = state.snapshot.locate(find_keyframe(state, find_source(state, file), at, page))
    return Jpeg(segment.thumbnail(number))


@router.get("/files/{file}/picture", response_class=Jpeg)
def picture(request: Request, state: Current, file: str, at: Moment = None, page: Page = 1) -> Jpeg:
    """A large picture of a page or a moment, in any format that can be indexed."""
    return Jpeg(decode(request, find_file(request, state, file), decoding.large_jpeg, at, page))


@router.get("/files/{file}/video", response_class=Response)
def video(request: Request, state: Current, file: str) -> Response:
    """The bytes of an MP4, QuickTime, WebM or Matroska file, or the `Range` of them that is asked for."""
    found = find_file(request, state, file)
    return send_video(open_file(found), found.size, request.headers.get("range", ""))


@router.get("/files/{file}/clock")
def clock(request: Request, state: Current, file: str) -> schema.Clock:
    """What a player needs to find a time in the bytes of `/video`, as it may go by their timestamps."""
    found = find_file(request, state, file)
    with open_file(found) as opened:
        states_its_end = video_type(opened) == "video/webm"
    origin, stated = decode(request, found, decoding.stated_times)
    return schema.Clock(origin=origin, end=stated if states_its_end else origin + stated)


def _describe_source(state: State, source: Source, page: int) -> schema.File:
    place = schema.place(state, find_keyframe(state, source, None, page))
    keyframes = state.directory.keyframes(source.id)
    return schema.File(
        **place,
        video=source.video,
        pages=1 if source.video else len(keyframes),
        keyframes=state.directory.times[keyframes].tolist() if source.video else [],
    )


def _describe_upload(request: Request, upload: Upload, page: int) -> schema.File:
    if page not in upload.described:
        upload.described[page] = decode(request, upload, decoding.describe, page)
    return schema.File(file=upload.id, name=upload.name, **upload.described[page])
