from pathlib import Path

from flygo.protocol.board import BoardRules
from flygo.protocol.ipc import GameProgress, SeatRequest, SessionConfig, SessionSettings, SessionSnapshot
from flygo.server.shared_table import resume_config

STORED = SessionSnapshot(
    rules=BoardRules(9),
    seats=(SeatRequest("human"), SeatRequest("classic")),
    settings=SessionSettings(autonomy=2),
    progress=GameProgress(3, moves=("e5",), movers=((0, "human"),)),
)


def resume_snapshot(**options):
    return resume_config(SessionConfig(Path()), STORED, **options).snapshot


def test_the_same_options_resume_the_game():
    assert resume_snapshot() == resume_snapshot(game=("gomoku", BoardRules(9)), players=("human", "classic")) == STORED


def test_a_given_setting_wins_and_keeps_the_game():
    snapshot = resume_snapshot(autonomy=1)
    assert (snapshot.settings.autonomy, snapshot.progress) == (1, STORED.progress)


def test_other_players_or_rules_start_a_new_game():
    assert resume_snapshot(game=("chess", None)) == SessionSnapshot("chess", None, progress=GameProgress(4))
    snapshot = resume_snapshot(players=("random", "human"))
    assert (snapshot.rules, snapshot.seats[0].player, snapshot.progress.moves) == (BoardRules(), "random", ())
