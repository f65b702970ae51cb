"""Decide who is answered, and tell browsers what the answers may do."""

import ipaddress
import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine. No other name is trusted to resolve so."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


class Guard:
    """Without a `token`, only requests addressed to loopback pass. With one, only those that hold it."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token
        # Pictures and videos can't send a header, so the page trades the token for a cookie. Cookies
        # also go to a host's other ports: this one holds a secret of its own, which ends with the server.
        self._cookie, self._secret = f"framesift-{secrets.token_hex(4)}", secrets.token_urlsafe()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        locked_page = scope["path"] == "/" and not self._admits(request)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
                if locked_page and message["status"] == 200:
                    message["status"] = 401  # a browser still shows the page, which asks for the token
                if message["status"] == 401:
                    headers["WWW-Authenticate"] = "Bearer"
            await send(message)

        await (self._intercept(request) or self._app)(scope, receive, send_guarded)

    def _intercept(self, request: Request) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        # Any site can point a name of its own at 127.0.0.1, but the browser then sends that name.
        if not self._token and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return refusal(403, "Without a token, this server answers only to localhost and 127.0.0.1.")
        if request.method == "GET" and (path == "/" or path.startswith("/static/")):
            return None  # these hold nothing of the index, and a link from elsewhere must open
        if _is_from_another_site(request, host):
            return refusal(403, "Pages of other sites may not use this server.")
        if not self._admits(request):
            return refusal(401, "This server needs its token.")
        if (request.method, path) == ("POST", "/api/session"):
            response = Response(status_code=204)
            response.set_cookie(self._cookie, self._secret, httponly=True, samesite="strict")
            return response
        return None

    def _admits(self, request: Request) -> bool:
        if not self._token:
            return True
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return secrets.compare_digest(token.encode(), self._token.encode())
        return secrets.compare_digest(request.cookies.get(self._cookie, "").encode(), self._secret.encode())


def _is_from_another_site(request: Request, host: str) -> bool:
    """Another port of this host counts as another site. Programs send neither header."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != host
