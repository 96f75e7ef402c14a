"""Whom the app answers, and what it keeps of a dropped file."""

import http.client
from urllib.parse import urlsplit

import pytest
import requests

from tests.app.running import running

SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
SOCKET["Sec-WebSocket-Key"] = "AAAAAAAAAAAAAAAAAAAAAA=="


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with running(tmp_path_factory.mktemp("app") / "work") as started:
        yield started


def status(app, path, method="GET", **headers):
    """The status of a request that has these headers alone, and no body."""
    connection = http.client.HTTPConnection(urlsplit(app.link).netloc, timeout=30)
    connection.request(method, path, headers=headers)
    return connection.getresponse().status


def cookie(app):
    return {"Cookie": "; ".join(map("=".join, app.session.cookies.items()))}


def test_it_is_on_loopback_alone(app):
    assert urlsplit(app.link).hostname == "127.0.0.1"


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/?token=wrong",
        "/?token=%C3%A9",
        "/static/app.css",
        "/files/a",
        "/_nicegui_ws/socket.io/",
    ],
)
def test_without_the_token_nothing_answers(app, path):
    assert status(app, path) == 403


def test_another_host_or_origin_is_refused_even_with_the_token(app):
    assert status(app, "/static/app.css", **cookie(app), Origin=app.address) == 200
    for other in ({"Host": "lab.example"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert status(app, "/static/app.css", **cookie(app), **other) == 403


def test_the_pages_socket_is_guarded_alike(app):
    path = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
    assert status(app, path, **SOCKET, **cookie(app), Origin=app.address) == 101
    assert status(app, path, **SOCKET, Origin=app.address) == 403
    assert status(app, path, **SOCKET, **cookie(app), Origin="http://127.0.0.1:1") == 403


def test_a_file_stays_within_its_set_and_replaces_none(app):
    def put(name, content=b"first"):
        return app.ask("PUT", "/drop/faces", params={"name": name}, data=content).status_code

    assert app.ask("POST", "/drop/faces?files=2").ok
    assert [put("a/b.jpg"), put("a/b.jpg", b"second")] == [200, 409]
    assert {put(name) for name in ("../x", "/x", "a\\..\\..\\x", "C:x", "a\0")} == {400}
    files = [file for file in app.folder.rglob("*") if file.is_file() and ".app" not in file.parts]
    assert [(file.name, file.read_bytes()) for file in files] == [("b.jpg", b"first")]
    assert "sandbox" in app.ask("GET", "/files/photos/1/a/b.jpg").headers["content-security-policy"]


def test_too_much_is_refused_before_it_is_sent(app):
    assert "at most 5,000 files" in app.ask("POST", "/drop/faces?files=5001").text
    length = {"Content-Length": str(201 * 10**6)}
    assert status(app, "/drop/faces?name=big.jpg", "PUT", **cookie(app), **length) == 413


def test_no_picture_is_shown_from_outside_the_folder(app, drawings, tmp_path):
    from PIL import Image

    Image.fromarray(drawings[0]).save(outside := tmp_path / "private.png")
    reply = app.ask("GET", "/picture", params={"file": str(outside), "side": 64})
    assert reply.status_code == requests.codes.not_found
