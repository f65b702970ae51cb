"""The requests that the page makes of one archive."""

import json
import time
from collections.abc import Iterator
from functools import partial

from tests.benchmarks.interfaces.case import Case
from tests.benchmarks.interfaces.floors import importing, timed
from tests.benchmarks.interfaces.operations import KERNELS
from tests.benchmarks.web import connect
from tests.pipeline.web.served import serving


def requests(case: Case) -> Iterator[tuple[str, float, float]]:
    """The name, seconds and floor of each. It needs the index, with its analyses."""
    query, imports = case.floors["query"], importing(f"{KERNELS}, fastapi, uvicorn")
    start = time.perf_counter()
    with serving(case.index) as address, connect(address) as connection:

        def ask(path: str, body: bytes | None = None, **headers: str) -> bytes:
            connection.request("GET" if body is None else "POST", f"/api/{path}", body, headers)
            response = connection.getresponse()
            answer = response.read()
            if response.status >= 300:
                raise RuntimeError(f"{path}: {answer!r}")
            return answer

        ask("index")
        yield "serve, until it answers", time.perf_counter() - start, imports
        file = json.loads(ask(f"sources?name={case.query.name}"))["sources"][0]["file"]
        at = f"at={case.at}" if case.at else ""
        asked = {
            "GET search": (partial(ask, f"search?file={file}&{at}"), query),
            "GET index": (partial(ask, "index"), 0),
            "GET sources": (partial(ask, "sources"), 0),
            "GET sources?name": (partial(ask, "sources?name=1"), 0),
            "GET files/ID": (partial(ask, f"files/{file}"), 0),
            "GET files/ID/shots": (partial(ask, f"files/{file}/shots"), 0),
            "GET files/ID/thumbnail": (partial(ask, f"files/{file}/thumbnail?{at}"), 0),
            "GET files/ID/picture": (partial(ask, f"files/{file}/picture?{at}"), query),
            "GET topics": (partial(ask, "topics"), 0),
            "GET map": (partial(ask, "map"), 0),
        }
        if case.is_video:
            asked["GET files/ID/clock"] = partial(ask, f"files/{file}/clock"), 0
            asked["GET files/ID/video, 1 MB"] = partial(ask, f"files/{file}/video", Range="bytes=0-999999"), 0
        sent = (case.clip if case.is_video else case.query).read_bytes()
        asked["POST search"] = partial(ask, "search?at=1" if case.is_video else "search", sent), query
        asked["POST uploads"] = partial(ask, "uploads?name=query", sent), 0
        for name, (request, floor) in asked.items():
            yield name, timed(request, 3), floor
