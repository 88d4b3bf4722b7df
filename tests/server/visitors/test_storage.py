import os

import pytest

from flygo.protocol.errors import ApiError
from flygo.server.visitors.options import VisitorOptions
from flygo.server.visitors.storage import VisitorRecord, VisitorStorage


@pytest.fixture
def storage(tmp_path):
    return VisitorStorage(tmp_path, VisitorOptions(max_stored_sessions=2, time_to_live_s=1000))


def store_visitor(storage, visitor_id):
    directory = storage.claim_directory(visitor_id, "first")
    directory.write_record(VisitorRecord("key"))
    storage.release_directory(directory)
    return directory.path


def test_only_an_expired_session_makes_room(storage):
    first, second = store_visitor(storage, "a"), store_visitor(storage, "b")
    with pytest.raises(ApiError) as refusal:
        store_visitor(storage, "c")
    assert refusal.value.info.reason == "server_full"
    os.utime(first, (0, 0))
    assert (store_visitor(storage, "c").exists(), first.exists(), second.exists()) == (True, False, True)


def test_a_running_session_never_expires_and_names_its_owner(storage, tmp_path):
    directory = storage.claim_directory("a", "first")
    os.utime(directory.path, (0, 0))
    other_process = VisitorStorage(tmp_path, VisitorOptions(time_to_live_s=1000))
    other_process.remove_expired_sessions()
    assert other_process.claim_directory("a", "second") == "first"


def test_a_visitor_who_only_looked_is_not_stored(storage):
    storage.release_directory(storage.claim_directory("a", "first"))
    assert storage.count_sessions() == 0
