import hashlib
import re
import socket
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from fhecast.errors import InputError
from fhecast.store import downloads as outside
from support.hardware import write


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A one-file collection on a server of the test's own."""
    folder = write(tmp_path / "served", {"a/b.csv": "right"})
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    hashes = {"a/b.csv": hashlib.sha256(b"right\n").hexdigest()}
    entry = {"url": f"http://127.0.0.1:{server.server_port}/", "sha256": hashes}
    monkeypatch.setattr(outside, "collections", lambda: {"set": entry})
    monkeypatch.setattr(outside, "_silent_until", 0.0)
    monkeypatch.setattr(outside, "_PAUSES_SECONDS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("FHECAST_OFFLINE")
    monkeypatch.delenv("FHECAST_MIRROR", raising=False)
    yield folder / "a/b.csv"
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once(tmp_path, served):
    assert outside.fetch("set", "a/b.csv", tmp_path).read_text() == "right\n"
    served.unlink()
    assert outside.fetch("set", "a/b.csv", tmp_path) == tmp_path / "set/a/b.csv"


@pytest.mark.parametrize(("content", "is_used"), [("right", True), ("truncat", False)])
def test_a_sound_mirror_comes_first(tmp_path, served, monkeypatch, content, is_used):
    mirror = write(tmp_path / "mirror", {"set/a/b.csv": content})
    monkeypatch.setenv("FHECAST_MIRROR", str(mirror))
    fetched = outside.fetch("set", "a/b.csv", tmp_path)
    assert (fetched.read_text(), mirror in fetched.parents) == ("right\n", is_used)


def test_a_damaged_or_absent_download_is_named(tmp_path, served):
    served.write_text("rig")
    with pytest.raises(outside.DamagedError, match="is damaged"):
        outside.fetch("set", "a/b.csv", tmp_path)
    served.unlink()
    with pytest.raises(outside.MissingError, match="FHECAST_MIRROR"):
        outside.fetch("set", "a/b.csv", tmp_path)
    assert not (tmp_path / "set/a/b.csv").exists()


def test_a_download_that_breaks_off_is_damaged(tmp_path, served, monkeypatch):
    def send_half(handler, source, output):
        output.write(source.read(3))

    monkeypatch.setattr(SimpleHTTPRequestHandler, "copyfile", send_half)
    with pytest.raises(outside.DamagedError, match="is truncated"):
        outside.fetch("set", "a/b.csv", tmp_path)


def break_off(handler):
    handler.send_response(200)
    handler.send_header("Content-Length", "6")
    handler.end_headers()
    handler.wfile.write(b"rig")


FAULTS = {
    "dropped": lambda handler: None,
    "overloaded": lambda handler: handler.send_error(503),
    "broken off": break_off,
}


@pytest.fixture
def faults(monkeypatch):
    """What the server does with its next requests, in place of serving them."""
    coming, serve = [], SimpleHTTPRequestHandler.do_GET
    monkeypatch.setattr(
        SimpleHTTPRequestHandler, "do_GET", lambda self: (coming.pop() if coming else serve)(self)
    )
    return coming


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried_and_a_lasting_one_fails_one_download(
    tmp_path, served, faults, fault
):
    faults += [FAULTS[fault]] * 5
    with pytest.raises(outside.UnavailableError):
        outside.fetch("set", "a/b.csv", tmp_path)
    assert len(faults) == 2
    assert outside.fetch("set", "a/b.csv", tmp_path).read_text() == "right\n"


def test_an_absent_file_is_asked_for_once(tmp_path, served, faults):
    faults.append(lambda handler: handler.send_error(404))
    with pytest.raises(outside.MissingError, match="404"):
        outside.fetch("set", "a/b.csv", tmp_path)


def test_a_damaged_copy_in_the_cache_is_set_aside(tmp_path, served):
    write(tmp_path, {"set/a/b.csv": "rig"})
    assert outside.fetch("set", "a/b.csv", tmp_path).read_text() == "right\n"
    assert (tmp_path / "set/a/b.csv.kept").read_text() == "rig\n"


@pytest.mark.parametrize("folder", ["cache", "mirror"])
@pytest.mark.parametrize("offline", ["", "1"])
def test_a_damaged_copy_is_not_taken_for_a_missing_one(
    tmp_path, served, monkeypatch, folder, offline
):
    served.unlink()
    write(tmp_path / folder, {"set/a/b.csv": "rig"})
    monkeypatch.setenv("FHECAST_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("FHECAST_OFFLINE", offline)
    with pytest.raises(outside.DamagedError, match=f"{folder}/set/a/b.csv is damaged") as caught:
        outside.fetch("set", "a/b.csv", tmp_path / "cache")
    assert isinstance(caught.value, InputError)


def test_offline_a_file_is_missing(tmp_path, served, monkeypatch):
    monkeypatch.setenv("FHECAST_OFFLINE", "1")
    with pytest.raises(outside.MissingError, match="FHECAST_OFFLINE"):
        outside.fetch("set", "a/b.csv", tmp_path)


def test_a_file_may_have_its_own_origin(tmp_path, served):
    entry = outside.collections()["set"]
    entry["urls"] = {"a/b.csv": entry["url"] + "a/moved.csv"}
    served.rename(served.with_name("moved.csv"))
    assert outside.fetch("set", "a/b.csv", tmp_path) == tmp_path / "set/a/b.csv"


def test_a_silent_network_is_left_alone_for_a_while(tmp_path, served, monkeypatch):
    entry = outside.collections()["set"]
    working = entry["url"]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        entry["url"] = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        monkeypatch.setattr(outside, "_TIMEOUT_SECONDS", 0.1)
        with pytest.raises(outside.MissingError, match="does not answer"):
            outside.fetch("set", "a/b.csv", tmp_path)
    entry["url"] = working
    with pytest.raises(outside.MissingError, match="does not answer"):
        outside.fetch("set", "a/b.csv", tmp_path)
    monkeypatch.setattr(outside, "_TIMEOUT_SECONDS", 10)
    monkeypatch.setattr(time, "monotonic", lambda now=time.monotonic: now() + 301)
    assert outside.fetch("set", "a/b.csv", tmp_path).is_file()


def test_an_absent_file_is_no_failure_of_the_network(tmp_path, served):
    served.unlink()
    with pytest.raises(outside.MissingError, match="404"):
        outside.fetch("set", "a/b.csv", tmp_path)
    served.write_text("right\n")
    assert outside.fetch("set", "a/b.csv", tmp_path).is_file()


@pytest.mark.parametrize("collection", outside.collections())
def test_every_file_is_pinned_and_credited(collection):
    entry = outside.collections()[collection]
    assert entry["licence"]
    assert entry["credit"]
    for name, digest in outside.files_of(collection).items():
        pinned = rf"https://raw\.githubusercontent\.com/[^/]+/[^/]+/[0-9a-f]{{40}}/.*/{name}"
        assert re.fullmatch(pinned, outside.url_of(collection, name))
        assert re.fullmatch("[0-9a-f]{64}", digest)
