import re
import socket

import pytest

from framesift.pipeline.web import server
from framesift.tasks.errors import FramesiftError


class Started(Exception):
    pass


def started(site, monkeypatch, host, token=None):
    """The token that the server would require on `host`, and the address that it would print."""
    tokens = []
    listen = server._listen
    monkeypatch.setattr(server, "_listen", lambda host, port: listen("127.0.0.1", port))
    monkeypatch.setattr(server, "create_app", lambda index, token, limit: tokens.append(token))

    def ready(address):
        raise Started(address)

    with pytest.raises(Started) as stop:
        server.serve(site / "index", host, 0, token, 1, ready)
    return tokens[0], str(stop.value)


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::", "192.0.2.1", "archive.example"])
def test_any_address_but_loopback_requires_a_token(site, monkeypatch, host):
    for none in None, "":
        token, address = started(site, monkeypatch, host, none)
        assert len(token) >= 32
        assert address.endswith(f"/#token={token}")


def test_a_chosen_token_is_required_but_not_printed(site, monkeypatch):
    token, address = started(site, monkeypatch, "127.0.0.1", "open-sesame")
    assert token == "open-sesame"
    assert re.fullmatch(r"http://127.0.0.1:\d+/", address)


def test_a_busy_port_is_a_clear_error(site):
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        pytest.raises(FramesiftError, match="already in use"),
    ):
        server.serve(site / "index", "127.0.0.1", busy.getsockname()[1], None, 1, print)
