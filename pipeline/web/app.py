"""Put the page and the API together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.requests import ClientDisconnect

from framesift.pipeline.locations import Location
from framesift.pipeline.secrets import redacted
from framesift.pipeline.stages.decoders import Decoders
from framesift.pipeline.store.folder import DamagedIndexError
from framesift.pipeline.text import printable
from framesift.pipeline.web import browsing, decoding, searching, showing
from framesift.pipeline.web.guard import Guard, refusal
from framesift.pipeline.web.state import Follower
from framesift.pipeline.web.uploads import Uploads
from framesift.tasks.errors import FramesiftError, UsageError

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUSES = {UsageError: 400, ClientDisconnect: 400, DamagedIndexError: 500, FramesiftError: 422}


def create_app(index: Location, token: str | None, upload_limit: int) -> FastAPI:
    """Open `index` and load its kernels. `upload_limit` is in bytes."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await app.state.follower.latest()  # starts AnyIO's threads, which would delay the first search
        with closing(app.state.decoders), closing(Uploads(upload_limit)) as app.state.uploads:
            yield

    app = FastAPI(
        title="framesift",
        version=version("framesift"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's pages of documentation load scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
    )
    app.state.decoders = Decoders(decoding.warm_up)  # first, so that it starts while the kernels load
    try:
        app.state.follower = Follower(index)
    except BaseException:
        app.state.decoders.close()
        raise
    app.add_middleware(Guard, token=token)
    for module in searching, showing, browsing:
        app.include_router(module.router)
    for error in FramesiftError, OSError, ClientDisconnect, AnyHTTPException, RequestValidationError:
        app.add_exception_handler(error, _explain)
    _add_page(app)
    return app


def _add_page(app: FastAPI) -> None:
    paths = [path for path in Path(__file__).with_name("static").iterdir() if path.suffix in _MEDIA_TYPES]
    files = {path.name: (path.read_bytes(), _MEDIA_TYPES[path.suffix]) for path in paths}

    @app.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name][0], media_type=files[name][1])

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return await static("index.html")


async def _explain(request: Request, error: Exception) -> Response:
    """Give every failure the same form: a status, and a line for the user."""
    if isinstance(error, AnyHTTPException):
        response = refusal(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        return refusal(400, "; ".join(f"{each['loc'][1]}: {each['msg']}" for each in error.errors()))
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    return refusal(status, printable(redacted(str(error))))
