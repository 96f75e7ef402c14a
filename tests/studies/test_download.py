import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from socialcore.common.errors import SocialcoreError
from socialcore.common.study_settings import StudySettings
from socialcore.studies import download as omi
from socialcore.studies.download import download, omi_checksums

BIG = bytes(range(256)) * 4096
FILES = {"attribute_means.csv": b"stimulus,age\n1,30\n", "images/1.jpg": BIG}
CHECKSUMS = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path[1:]
        server.asked.append(name)
        server.times.append(time.time())
        if server.times[-1] < server.times[0] + server.busy_for:
            self.send_response(429)
            return self.end_headers()
        if name not in server.files:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(server.files[name])))
        self.end_headers()
        self.wfile.write(server.files[name][: server.cut_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {**FILES, "images/other.jpg": b"not rated"}
        server.asked, server.cut_after = [], None
        server.times, server.busy_for = [], 0
        monkeypatch.setattr(omi, "RETRIES", 0)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_omi_is_fetched_once_and_without_the_other_images(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SOCIALCORE_DATA", str(tmp_path))
    monkeypatch.setattr(omi, "OMI_URL", server.url)
    monkeypatch.setattr(omi, "omi_checksums", lambda: CHECKSUMS)
    omi.fetch_omi(StudySettings(source="omi"))
    assert {name: (tmp_path / "omi" / name).read_bytes() for name in FILES} == FILES
    before = (tmp_path / "omi").stat().st_mtime_ns
    omi.fetch_omi(StudySettings(source="omi"))
    assert sorted(server.asked) == list(FILES)
    assert (tmp_path / "omi").stat().st_mtime_ns == before


def test_a_broken_download_resumes(server, tmp_path):
    server.cut_after = 1 << 17
    with pytest.raises(SocialcoreError, match="Run again to resume"):
        download(server.url, CHECKSUMS, tmp_path)
    assert not (tmp_path / "images/1.jpg").exists()
    server.asked, server.cut_after = [], None
    download(server.url, CHECKSUMS, tmp_path)
    assert server.asked == ["images/1.jpg"]
    assert [path.read_bytes() for path in (tmp_path / "images").iterdir()] == [BIG]


@pytest.mark.parametrize(("served", "message"), [({"images/1.jpg": b"x"}, "checksum"), ({}, "404")])
def test_a_wrong_file_is_not_kept(server, tmp_path, served, message):
    server.files = served
    with pytest.raises(SocialcoreError, match=message):
        download(server.url, {"images/1.jpg": CHECKSUMS["images/1.jpg"]}, tmp_path)
    assert not list((tmp_path / "images").iterdir())


def test_a_busy_server_is_asked_again(server, tmp_path, monkeypatch):
    monkeypatch.setattr(omi, "RETRIES", 1)
    server.busy_for = 0.9
    download(server.url, CHECKSUMS, tmp_path)
    assert {name: (tmp_path / name).read_bytes() for name in FILES} == FILES
    assert len(server.asked) > len(FILES)


def test_a_server_that_stays_busy_is_given_up(server, tmp_path):
    server.busy_for = 1e9
    with pytest.raises(SocialcoreError, match=r"429.*later, if the server is busy"):
        download(server.url, CHECKSUMS, tmp_path)


def test_the_registry_lists_the_rated_images_alone():
    images = {name for name in omi_checksums() if name.startswith("images/")}
    assert images == {f"images/{number}.jpg" for number in range(1, 1005)}
