from contextlib import contextmanager

import pytest

from framesift.pipeline import build
from tests.pipeline.web.served import api, write_archive


@pytest.fixture(scope="session")
def site(tmp_path_factory, client):
    """A folder with query.png, archive/ and index/. Tests leave it as they found it."""
    folder = tmp_path_factory.mktemp("site")
    build([write_archive(folder)], folder / "index", client)
    return folder


@pytest.fixture(scope="session")
def http(site):
    with api(site / "index") as http:
        yield http


@pytest.fixture
def away(site):
    """Take a file or folder of the site away, for the length of a `with` block."""

    @contextmanager
    def away(name):
        path, aside = site / name, site / "aside"
        path.rename(aside)
        try:
            yield path
        finally:
            aside.replace(path)

    return away
