import errno
from contextlib import closing

from flygo.errors import FlygoError
from flygo.protocol.errors import describe_error
from flygo.protocol.limits import Limits
from flygo.server.broadcaster import Broadcaster
from flygo.server.event_log import EventLog
from flygo.server.session_recorder import SessionRecorder
from flygo.storage.game_archive import GameArchive, StoredGame


def test_a_game_that_does_not_fit_on_the_disk_is_reported_and_written_later(tmp_path, caplog):
    broadcaster = Broadcaster(Limits())
    with closing(GameArchive(tmp_path)) as archive:
        recorder = SessionRecorder(archive, broadcaster, EventLog(broadcaster))
        archive._database.execute("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk.
        recorder.record_game(StoredGame("small", {}, "human" * 2000, "human", "none", [], []))
        assert "disk is full" in broadcaster.state.save_failure.message
        assert ("not being saved" in caplog.text, broadcaster.state.games) == (True, 0)
        archive._database.execute("PRAGMA max_page_count = 1000")
        recorder.flush_writes()
        assert (broadcaster.state.save_failure, broadcaster.state.games) == (None, 1)


def test_a_full_disk_has_a_reason_of_its_own():
    error = FlygoError("Could not write.")
    error.__cause__ = OSError(errno.ENOSPC, "No space left on device")
    assert describe_error(error, "storage_failed").reason == "disk_full"
