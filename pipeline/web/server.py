"""Listen on a port."""

import ctypes
import re
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from framesift.pipeline.locations import Location
from framesift.pipeline.web.app import create_app
from framesift.pipeline.web.guard import is_loopback
from framesift.tasks.errors import FramesiftError, UsageError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def serve(
    index: Location, host: str, port: int, token: str | None, upload_limit: int, ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. Once searches can be answered, `ready` gets the address to open."""
    if token and not re.fullmatch(r"[\w.~+/=-]+", token, re.ASCII):
        raise UsageError("A token is made of letters, digits and . ~ + / = _ -")
    # A token that the user chose isn't printed, as the output may go to a log.
    made = None if token or is_loopback(host) else secrets.token_urlsafe(24)
    with _listen(host, port) as listener:
        config = uvicorn.Config(
            create_app(index, token or made, upload_limit),
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=2,  # a paused video keeps its request open
        )
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        ready(f"http://{name}:{listener.getsockname()[1]}/" + (f"#token={made}" if made else ""))
        _reuse_memory()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _reuse_memory() -> None:
    """Have glibc keep one search's memory for the next, which spares it hundreds of page faults."""
    with suppress(AttributeError, TypeError):  # another C library, or Windows
        for option, size in (_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 128 << 20):
            ctypes.CDLL(None).mallopt(option, size)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise FramesiftError(
            f"Cannot listen on {host}, port {port}: {cause}. See --host and --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer waits 40 ms for an ACK
    return listener
