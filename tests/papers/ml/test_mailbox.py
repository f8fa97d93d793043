import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhecast.errors import InputError, RunError
from fhecast.papers.ml.exchange import presence
from fhecast.papers.ml.exchange.envelopes import read_message, write_message
from fhecast.papers.ml.exchange.mailbox import Mailbox

ROLES = ("client", "server", "driver")


@pytest.fixture(autouse=True)
def quick_beats(monkeypatch):
    monkeypatch.setattr(presence, "_BEAT_SECONDS", 0.02)


class Session:
    def __init__(self, folder, timeout=1):
        self.stacks = {role: ExitStack() for role in ROLES}
        for role, stack in self.stacks.items():
            own = stack.enter_context(presence.present(folder, role))
            setattr(self, role, Mailbox(folder, role, own, timeout))
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(Mailbox.join, (self.client, self.server, self.driver)))

    def close(self):
        for stack in self.stacks.values():
            stack.close()


@pytest.fixture
def session(tmp_path):
    session = Session(tmp_path)
    yield session
    session.close()


@given(st.binary(max_size=50), st.integers(0, 10_000), st.integers(1, 255), st.booleans())
def test_any_changed_or_missing_byte_is_found(tmp_path_factory, payload, place, change, cuts):
    folder = tmp_path_factory.mktemp("message")
    (folder / "in").mkdir()
    (folder / "a.0").write_bytes(payload)
    write_message(folder / "m", "kind", {"n": 1}, [folder / "a.0"])
    message = read_message(folder / "m", folder / "in")
    assert (message.kind, message.fields) == ("kind", {"n": 1})
    assert message.files[0].read_bytes() == payload
    data = bytearray((folder / "m").read_bytes())
    data[place % len(data)] ^= change
    (folder / "m").write_bytes(data[: place % len(data)] if cuts else data)
    with pytest.raises(RunError, match="is damaged"):
        read_message(folder / "m", folder / "in")


def test_messages_arrive_in_order_and_are_cleared(session, tmp_path):
    for kind in ("first", "second"):
        session.client.send("server", kind)
    assert [session.server.receive("client").kind for _ in range(2)] == ["first", "second"]
    assert not list(tmp_path.glob("*.message"))


def test_an_earlier_sessions_files_are_passed_over(session, tmp_path):
    session.client.send("server", "stale")
    session.close()
    later = Session(tmp_path)
    later.client.send("server", "fresh")
    assert later.server.receive("client").kind == "fresh"
    later.close()


def test_a_deleted_message_is_reported(session, tmp_path):
    session.client.send("server", "first")
    next(tmp_path.glob("*.message")).unlink()
    with pytest.raises(RunError, match=r"client's message .* is lost"):
        session.server.receive("client")


def test_a_peer_that_never_comes_is_named(tmp_path):
    with (
        presence.present(tmp_path, "server") as own,
        presence.present(tmp_path, "driver"),
        pytest.raises(RunError, match=r"No client appeared .* --role client"),
    ):
        Mailbox(tmp_path, "server", own, 0.5).join()


@pytest.mark.parametrize("kind", [InputError, RunError, ValueError])
def test_a_failure_is_passed_on_but_no_cell_of_the_table(session, tmp_path, kind):
    with pytest.raises(kind), session.stacks["client"]:
        raise kind("'Alice' is text")
    with pytest.raises(RunError, match="The client stopped"):
        session.driver.receive("server")
    assert "Alice" not in (tmp_path / "client.json").read_text()


def test_a_second_client_is_refused_and_harms_nothing(session, tmp_path):
    first = json.loads((tmp_path / "client.json").read_text())["id"]
    with pytest.raises(InputError, match="Another client"), presence.present(tmp_path, "client"):
        pass
    assert json.loads((tmp_path / "client.json").read_text())["id"] == first


@pytest.mark.parametrize("text", ["", "[]", '{"name": "mine"}', '{"format": "mine"}'])
def test_a_users_file_with_a_roles_name_is_kept(tmp_path, text):
    (tmp_path / "client.json").write_text(text)
    with pytest.raises(InputError, match="not written by"), presence.present(tmp_path, "client"):
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_a_restarted_peer_ends_the_session(session, tmp_path):
    session.stacks["client"].close()
    with presence.present(tmp_path, "client"), pytest.raises(RunError, match="was restarted"):
        session.server.receive("client")
