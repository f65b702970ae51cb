"""Measure `framesift serve`: what HTTP adds to a search, many clients during an add, and opening the page."""

import argparse
import json
import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event
from urllib.parse import urlencode, urlsplit

from framesift.pipeline.query import Index
from framesift.pipeline.query.hit import FIELDS
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.web.state import state_name
from tests.benchmarks.datasets import LOADERS, Query
from tests.benchmarks.measure import Stopwatch
from tests.benchmarks.report import at_most, duration, say, table, verdict
from tests.pipeline.archives import run
from tests.pipeline.web.served import chromium, serving

CLIENTS, ROUNDS, ADDED_AT_ONCE = 8, 3, 100
CASES = {"the API's defaults": {}, "as the page asks": {"top": 60, "points": 50}}

# From the start of the navigation until the last script, answer or thumbnail has arrived.
LAST_ARRIVAL = "Math.max(...performance.getEntriesByType('resource').map(entry => entry.responseEnd)) / 1000"


def framesift(*arguments: object) -> None:
    status, _, messages = run(*arguments)
    if status:
        raise RuntimeError(messages)


@cache
def built(name: str, data: Path, folder: Path) -> Path:
    if not (index := folder / f"{name}.idx").exists():
        framesift("build", LOADERS[name](data).folder, "--out", index)
    return index


def connect(address: str) -> closing[HTTPConnection]:
    return closing(HTTPConnection(urlsplit(address).netloc))


def post(connection: HTTPConnection, query: Query, **options: object) -> dict:
    box = {"box": ",".join(map(str, query.box))} if query.box else {}
    connection.request("POST", f"/api/search?{urlencode(box | options)}", query.path.read_bytes())
    response = connection.getresponse()
    answer = json.load(response)
    if response.status != 200:
        raise RuntimeError(answer["error"])
    return answer


def overhead(given: argparse.Namespace) -> None:
    say("Mean of warm searches, from the query's file to parsed hits, taken in turns.")
    rows, firsts = [], []
    for name in given.sets:
        location, queries = built(name, given.data, given.keep), LOADERS[name](given.data).queries[:30]
        index = Index.open(location)
        for query in queries:
            index.search(query.path, box=query.box)
        with serving(location) as address, connect(address) as connection:
            connection.request("GET", "/api/index")
            connection.getresponse().read()
            watch = Stopwatch()
            for attempt in "first", "again":
                with watch(attempt):
                    post(connection, queries[0])
            firsts.append(f"{name} {duration(watch['first'])}, and {duration(watch['again'])} when repeated")
            for case, options in CASES.items():
                watch = Stopwatch()
                for query in queries * ROUNDS:
                    with watch("python"):
                        index.search(query.path, box=query.box, **options)
                    with watch("http"):
                        post(connection, query, **options)
                ratio, times = watch["http"] / watch["python"], watch.values()
                means = [duration(total / len(queries) / ROUNDS) for total in times]
                rows.append([f"{name}, {case}", *means, f"{ratio:.2f}×", at_most(ratio, 1.2, "×")])
    table(["Search", "Python", "HTTP", "Ratio", "Target"], rows)
    say(f"A new server's first search: {'; '.join(firsts)}.")


def load(given: argparse.Namespace) -> None:
    """Each answer names the index's state. A copy of every state is kept, to ask it alone afterwards."""
    name = given.sets[0]
    queries, additions = LOADERS[name](given.data).queries[:30], sorted(given.data.glob("scene15/**/*.jpg"))
    with TemporaryDirectory(dir=given.keep) as scratch:
        index = Path(shutil.copytree(built(name, given.data, given.keep), Path(scratch, "index")))
        states, done = {}, Event()

        def keep_state() -> None:
            state = state_name(Snapshot.open(index))
            states[state] = shutil.copytree(index, Path(scratch, state), copy_function=os.link)

        def client(first: int) -> list[tuple[Query, dict | Exception]]:
            answers = []
            with connect(address) as connection:
                for query in cycle(queries[first:] + queries[:first]):
                    if done.is_set():
                        break
                    try:
                        answers.append((query, post(connection, query)))
                    except Exception as error:
                        answers.append((query, error))
                        connection.close()
            return answers

        keep_state()
        with serving(index) as address, ThreadPoolExecutor(CLIENTS) as pool:
            end = time.monotonic() + given.seconds
            clients = [pool.submit(client, 3 * number) for number in range(CLIENTS)]
            try:
                while time.monotonic() < end:
                    framesift("add", index, *additions[:ADDED_AT_ONCE], "--workers", 1)
                    del additions[:ADDED_AT_ONCE]
                    keep_state()
                time.sleep(1)  # for the last state to answer too
            finally:
                done.set()
        answers = [answer for each in clients for answer in each.result()]
        tally = Counter(_judge(answers, states))
    seen = len({answer["state"] for _, answer in answers if isinstance(answer, dict)})
    table(
        [
            f"{CLIENTS} clients for {given.seconds} s or more, while `add` runs again and again",
            "Measured",
            "Target",
        ],
        [
            ["Searches", f"{len(answers):,}", ""],
            ["States of the index that answered", seen, verdict(seen > 1, "> 1")],
            ["Errors", tally["error"], at_most(tally["error"], 0)],
            ["Answers unlike a lone search of the same state", tally["unlike"], at_most(tally["unlike"], 0)],
        ],
    )


def _judge(answers: list, states: dict[str, Path]):
    opened = cache(lambda state: Index.open(states[state]))

    @cache
    def alone(state: str, query: Query) -> list:
        return [
            [getattr(hit, name) for name in FIELDS] for hit in opened(state).search(query.path, box=query.box)
        ]

    for query, answer in answers:
        if isinstance(answer, Exception):
            yield "error"
        else:
            hits = [[hit[name] for name in FIELDS] for hit in answer["hits"]]
            yield "alike" if answer["state"] in states and hits == alone(answer["state"], query) else "unlike"


def opening(given: argparse.Namespace) -> None:
    if not (given.small and given.large):
        say("Opening the page: skipped, as it needs --small and --large.")
        return
    indexes, watch = (given.small, given.large), Stopwatch()
    sizes = [Snapshot.open(index).summary() for index in indexes]
    with ExitStack() as stack:
        addresses = []
        for index in indexes:
            with watch(index):
                addresses.append(stack.enter_context(serving(index)))
        browser = stack.enter_context(chromium())

        def open_page(address: str) -> float:
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(address)
                page.locator(".tile").nth(59).wait_for()
                page.wait_for_load_state("networkidle")
                return page.evaluate(LAST_ARRIVAL)

        rows = []
        last = [f"#offset={size['images'] + size['videos'] - 60}" for size in sizes]
        for title, fragments in ("First page of sources", ["", ""]), ("Last page", last):
            runs = [[*map(open_page, map(str.__add__, addresses, fragments))] for _ in range(given.openings)]
            small, large = map(median, zip(*runs, strict=True))
            ratio = large / small
            rows.append([title, duration(small), duration(large), f"{ratio:.2f}×", at_most(ratio, 1.1, "×")])
    rows.append(["Starting the server, once", *map(duration, watch.values()), "", ""])
    say(f"Median of {given.openings} openings in Chromium with no cache, up to the last thumbnail.")
    table(["Opening", *(f"{size['keyframes']:,} keyframes" for size in sizes), "Ratio", "Target"], rows)


SECTIONS = {"overhead": overhead, "load": load, "opening": opening}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.web", description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="the folder that holds the sets")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--sets", nargs="+", choices=LOADERS, default=["oxford", "ukbench"], help="to search")
    parser.add_argument("--small", type=Path, help="an index of 1,000 keyframes, which is only read")
    parser.add_argument("--large", type=Path, help="and one of 100,000")
    parser.add_argument("--seconds", type=int, default=60, help="for which the clients search")
    parser.add_argument("--openings", type=int, default=7, help="of each page")
    parser.add_argument("--keep", type=Path, help="keep the sets' indexes in this folder, and reuse them")
    given = parser.parse_args()
    with TemporaryDirectory(prefix="framesift-web-") as scratch:
        given.keep = given.keep or Path(scratch)
        for section in given.only:
            SECTIONS[section](given)


if __name__ == "__main__":
    main()
