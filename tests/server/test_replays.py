import json
import sqlite3
from contextlib import closing

import pytest

from flygo.protocol.errors import ApiError
from flygo.server import replays
from flygo.storage.game_archive import GameArchive, StoredGame

RELEASED_SCHEMA = "CREATE TABLE games (number INTEGER PRIMARY KEY, time REAL NOT NULL, game TEXT NOT NULL)"
RELEASED_GAME = {
    "connectome": "stand-in",
    "rules": {"size": 3, "connect": 3, "exact": False},
    "black": "fly:ada",
    "white": "human",
    "winner": "black",
    "moves": ["a1", "b1", "a2", "b2", "a3"],
    "line": ["a1", "a2", "a3"],
}


def test_the_past_games_of_release_0_1_open_whole_beside_new_ones(tmp_path):
    (tmp_path / ".table").mkdir()
    with closing(sqlite3.connect(tmp_path / ".table" / "games.sqlite")) as database, database:
        database.execute(RELEASED_SCHEMA)
        forfeit = RELEASED_GAME | {"moves": ["a1"], "line": []}
        database.executemany(
            "INSERT INTO games VALUES (?, 12.5, ?)", [(7, json.dumps(RELEASED_GAME)), (8, json.dumps(forfeit))]
        )
    with closing(GameArchive(tmp_path)) as archive:
        archive.add_game(StoredGame("stand-in", {}, "human", "random", "none", ["e2e4"], [], "chess", "repetition"))
        archive.write_snapshot(b"{}")
        chess_game, forfeited, old = map(replays.describe_game, archive.list_games())
    assert {key: getattr(old, key) for key in RELEASED_GAME if key != "rules"} | {
        "rules": RELEASED_GAME["rules"]
    } == RELEASED_GAME
    assert (old.number, old.time, old.game, old.rules.size, old.reason) == (7, 12.5, "gomoku", 3, "line")
    assert (forfeited.winner, forfeited.reason) == ("black", "forfeit")
    assert (chess_game.number, chess_game.notation, chess_game.white) == (9, ["e4"], "random")


def test_a_damaged_first_game_does_not_hide_the_good_ones():
    content = b'[White "A"]\n\n1. Ke2 *\n\n[White "B"]\n\n1. e4 d5 2. exd5 e5 3. dxe6 1-0\n'
    record = replays.open_record(content, "games.txt", None, None)
    assert (record.number, record.games, record.white, record.winner) == (2, 2, "B", "white")
    assert record.positions[-1].captured == ["black_pawn", "black_pawn"]
    fault = record.index[0].fault
    assert (fault.reason, fault.details.game, fault.details.line) == ("invalid_record", 1, 3)


def test_an_encoding_can_be_chosen():
    content = "(;GM[4]SZ[15]PB[黑方];B[hh])".encode("gbk")
    assert replays.open_record(content, "a.sgf", None, None).fault.reason == "record_encoding"
    assert replays.open_record(content, "a.sgf", None, "gbk").black == "黑方"
    with pytest.raises(ApiError) as refusal:
        replays.open_record(content, "a.sgf", None, "klingon")
    assert refusal.value.info.reason == "unknown_encoding"
