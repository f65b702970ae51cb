import pytest

from tests.pipeline.web.served import api

BEARER = {"Authorization": "Bearer open-sesame"}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]:8000"])
def test_loopback_names_are_answered(http, host):
    assert http.get("/api/index", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["example.com", "localhost.example.com:80", "127.0.0.1.example.com", ""])
def test_other_names_are_refused_even_if_they_lead_here(http, host):
    for path in "/", "/api/index":
        assert http.get(path, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://example.com"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
    ],
)
def test_other_sites_may_link_to_the_page_but_not_use_the_api(http, headers):
    assert http.get("/", headers=headers).status_code == 200
    assert http.get("/api/sources", headers=headers).status_code == 403
    assert http.post("/api/uploads", headers=headers, content=b"x").status_code == 403


def test_every_answer_forbids_foreign_content(http):
    for path in "/", "/static/app.js", "/api/index", "/missing":
        headers = http.get(path).headers
        assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
        assert (headers["x-content-type-options"], headers["referrer-policy"]) == ("nosniff", "no-referrer")
    assert http.get("/docs").status_code == http.get("/redoc").status_code == 404


def test_a_token_guards_every_route_and_can_be_traded_for_a_cookie(site):
    with api(site / "index", "open-sesame") as http:
        routes = http.get("/api/openapi.json", headers=BEARER).json()["paths"]
        assert len(routes) > 10
        for path, methods in {**routes, "/": ["get"], "/api/session": ["post"]}.items():
            for method in methods:
                for headers in {}, {"Authorization": "Bearer open"}, {"Authorization": b"Bearer \xe9"}:
                    assert http.request(method, path, headers=headers).status_code == 401
        assert http.get("/api/index", params={"token": "open-sesame"}).status_code == 401
        assert http.get("/api/index", headers={**BEARER, "Host": "archive.example"}).status_code == 200

        cookie = http.post("/api/session", headers=BEARER).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "sesame" not in cookie
        assert http.get("/api/index").status_code == http.get("/").status_code == 200
        assert http.get("/api/index", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
