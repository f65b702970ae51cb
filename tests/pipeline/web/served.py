"""A small catalogued archive in which a poster turns up, and ways to serve an index."""

import csv
import re
import shutil
from contextlib import contextmanager

import cv2
import numpy as np
from fastapi.testclient import TestClient
from PIL import Image
from playwright.sync_api import sync_playwright

from framesift.pipeline.web.app import create_app
from tests.pipeline.archives import start
from tests.samples import panning, textured, write_video

POSTER = textured(100, 160, 120)
IN_QUERY = (40, 60, 200, 180)
IN_STILL = (140, 20, 300, 140)
IN_FILM = (60, 100, 220, 220)  # of its second shot, from 2 s to 4 s
MARKUP = "<img src=x onerror=alert(1)>.jpg"
UPLOAD_LIMIT = 1_000_000


def with_poster(seed, box):
    scene = textured(seed).copy()
    scene[box[1] : box[3], box[0] : box[2]] = POSTER
    return scene


def corners(box):
    x0, y0, x1, y1 = box
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


def write_archive(folder):
    """Write query.png and archive/, and give the archive's catalogue."""
    archive = folder / "archive"
    archive.mkdir()
    Image.fromarray(with_poster(1, IN_QUERY)).save(folder / "query.png")
    Image.fromarray(with_poster(2, IN_STILL)).save(archive / MARKUP, quality=90)
    Image.fromarray(textured(1)[::-1]).save(archive / "other.jpg")
    pages = [Image.fromarray(each) for each in (textured(3), cv2.resize(textured(4), (480, 640)))]
    pages[0].save(archive / "scan.tif", save_all=True, append_images=pages[1:])
    write_video(
        archive / "film.mp4", panning(5, 24) + [with_poster(6, IN_FILM)] * 24 + panning(7, 24), rate=12
    )
    write_video(
        archive / "tape.avi", panning(8, 20) + panning(9, 20), rate=10, codec="mpeg4", options={"b": "1M"}
    )
    rows = [
        (MARKUP, "=1+1", 1950),
        ("other.jpg", "<b>other", 1960),
        ("scan.tif", "Scan", 1970),
        ("film.mp4", "Film", 1980),
        ("tape.avi", "Tape", 1990),
    ]
    with (archive / "catalogue.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("path", "title", "year"), *rows])
    return archive / "catalogue.csv"


def api(index, token=None):
    """A client of the server's application, without a socket."""
    return TestClient(create_app(index, token, UPLOAD_LIMIT), base_url="http://localhost")


def ids(http):
    """The sources' ids, by name."""
    return {source["name"]: source["file"] for source in http.get("/api/sources").json()["sources"]}


@contextmanager
def serving(index, *options):
    """Run `framesift serve` on a free port, and give the address that it prints."""
    server = start("serve", index, "--port", 0, *options)
    try:
        said = ""
        while not (address := re.search(r"http://\S+", said)):
            line = server.stderr.readline()
            assert line, said
            said += line
        yield address[0]
    finally:
        server.terminate()
        assert server.communicate(timeout=60) == ("", ""), "the server logged something"


@contextmanager
def chromium():
    """The Chromium on PATH, headless and with no traffic of its own."""
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        try:
            yield browser
        finally:
            browser.close()
