import io
import math
import os
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flygo.games.gomoku.board import Rules
from flygo.games.gomoku.game import GomokuGame
from flygo.games.gomoku.gomocup import MAX_LINE_BYTES, read_lines
from flygo.players.builtin import create_builtin_player
from flygo.players.engines.gomocup_server import GomocupServer

CLASSIC = create_builtin_player("classic", GomokuGame())


class FirstEmptySelector:
    def __call__(self, board, limit_s):
        self.board, self.limit_s = board, limit_s
        return int(np.flatnonzero(board.cells == 0)[0])


def run_script(script, select_move=None):
    """Return the replies to the commands in `script`, which are separated by "|"."""
    lines = read_lines(io.BytesIO(script.replace("|", "\r\n").encode()))
    return list(GomocupServer(lines, select_move or FirstEmptySelector()).iterate_replies())


def get_reply_keywords(script):
    return " ".join(reply.split()[0] for reply in run_script(script))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (
            "START 20|INFO folder C:\\my games|BEGIN|TURN 1,0|TAKEBACK 2,0|TAKEBACK 1,0|TURN 19,19",
            "OK 0,0 2,0 OK OK 1,0",
        ),
        ("START 15|BEGIN|RESTART|BEGIN|START 15|BEGIN", "OK 0,0 OK 0,0 OK 0,0"),
        ("INFO rule 1|START 15|BOARD|DONE|TURN 1,0|BOARD|0,0,2|DONE", "OK 0,0 2,0 1,0"),
        ("start 15||  turn  0 , 0 |board|0,0,2|done|end|START 15", "OK 1,0 1,0"),
        ("RECTSTART 15,15|RECTSTART 20,15|PLAY 0,0|YXSTOP|TURN 1,0", "OK ERROR 0,0 2,0"),
        ("START 4|START 27|START x|START|BEGIN|RESTART|HELLO|START 15", "ERROR " * 6 + "UNKNOWN OK"),
        ("START 15|BEGIN|TURN 0,0|TURN 15,0|TURN -1,0|TAKEBACK 5,5|TURN 1,0", "OK 0,0 " + "ERROR " * 4 + "2,0"),
        ("START 15|BEGIN|BOARD|1,1,3|2,2,1|DONE|BOARD|1,1,1|1,1,2|DONE|TURN 1,0", "OK 0,0 ERROR ERROR 2,0"),
        ("INFO|INFO rule|INFO timeout_turn soon|INFO evaluate 1,1|INFO rule 0|START 15|BEGIN", "OK 0,0"),
        ("START 15|BOARD|0,0,1|END|DONE", "OK"),
        ("X" * 9 * MAX_LINE_BYTES + "|START 15", "UNKNOWN OK"),
    ],
    ids=lambda text: text[:24],
)
def test_script_gets_the_expected_replies(script, expected):
    assert get_reply_keywords(script) == expected


@pytest.mark.parametrize("rule", [2, 4, 5, 8, 9, "renju"])
def test_another_rule_is_rejected_when_a_move_is_due_and_not_before(rule):
    ready, about, error, move = run_script(f"INFO rule {rule}|START 15|ABOUT|TURN 0,0|INFO rule 1|BEGIN")
    assert (ready, move) == ("OK", "0,0")
    assert about.startswith('name="flygo", version="')
    assert re.match("ERROR .*freestyle", error)


@pytest.mark.parametrize("line_ending", [b"\r", b"\n", b"\r\n"])
def test_a_line_is_available_as_soon_as_it_ends(line_ending):
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(read_descriptor, "rb") as reader, os.fdopen(write_descriptor, "wb", 0) as writer:
        lines = read_lines(reader)
        for line in ("OK", "7,7"):
            writer.write(line.encode() + line_ending)
            assert next(lines) == line


def test_a_full_board_is_rejected():
    stones = "|".join(f"{point % 5},{point // 5},{point % 2 + 1}" for point in range(25))
    assert "full" in run_script(f"START 5|BOARD|{stones}|DONE")[1]


def test_swap2_opens_with_three_stones_or_plays_on():
    assert run_script("START 15|SWAP2BOARD|DONE|TURN 3,0")[1:] == ["0,0 1,0 2,0", "4,0"]
    selector = FirstEmptySelector()
    assert run_script("START 15|SWAP2BOARD|0,0|1,0|2,0|DONE", selector)[1] == "3,0"
    assert (list(selector.board.cells[:3]), selector.board.colour_to_move) == ([1, 2, 1], 2)
    assert get_reply_keywords("START 15|SWAP2BOARD|0,0|DONE") == "OK ERROR"


@given(st.permutations([f"{x},3,1" for x in (1, 2, 3, 4)] + [f"{x},9,2" for x in (1, 2, 3, 4)]), st.integers(0, 3))
def test_own_stones_are_known_whatever_their_order_and_number(stones, extra):
    stones = [*stones, "0,3,2", *(f"14,{2 * row},2" for row in range(extra))]
    replies = run_script(f"START 15|BOARD|{'|'.join(stones)}|DONE", lambda board, _: CLASSIC.select_action(board))
    assert replies[1] == "5,3"


def test_an_overline_does_not_end_an_exact_game():
    selector, stones = FirstEmptySelector(), "|".join(f"{x},0,1|{2 * x},9,2" for x in range(6))
    assert run_script(f"START 20|INFO rule 1|BOARD|{stones}|DONE", selector)[1] == "6,0"
    assert selector.board.rules == Rules(20, exact=True)


@pytest.mark.parametrize(
    ("times", "limit_s"),
    [
        ({}, math.inf),
        ({"timeout_turn": 200, "time_left": 2147483647}, 0.2),
        ({"timeout_turn": 0}, 1),
        ({"timeout_turn": 5000, "timeout_match": 90000, "time_left": 4000}, 0.2),
        ({"timeout_turn": 5000, "timeout_match": 0, "time_left": 0}, 5),
        ({"timeout_match": 10000}, 0.5),
        ({"time_left": -7}, 0),
    ],
)
def test_the_tighter_clock_limits_a_move(times, limit_s):
    selector = FirstEmptySelector()
    run_script("".join(f"INFO {key} {value}|" for key, value in times.items()) + "START 15|BEGIN", selector)
    assert selector.limit_s == limit_s


POINTS = st.builds("{},{}".format, st.integers(-1, 5), st.integers(0, 4))
NOISE = st.text(st.characters(exclude_characters="|\r\n", codec="utf-8"), max_size=8)
STONES = st.lists(st.builds("{},{}|".format, POINTS, st.integers(1, 3)), max_size=4).map("".join)
COMMANDS = st.one_of(
    st.sampled_from(["START 5", "RESTART", "BEGIN", "ABOUT", "INFO rule 4", "INFO rule 0"]),
    st.builds("{} {}".format, st.sampled_from(["TURN", "TAKEBACK", "PLAY", "START", "INFO", "WHAT"]), POINTS | NOISE),
    st.builds("BOARD|{}DONE".format, STONES),
)


@settings(max_examples=200)
@given(st.lists(COMMANDS, max_size=30))
@pytest.mark.slow
def test_each_command_gets_one_reply_in_order_and_every_move_is_legal(commands):
    commands, occupied = ["START 5", *commands], set()
    commands_with_reply = [command for command in commands if not command.startswith("INFO")]
    for command, reply in zip(commands_with_reply, run_script("|".join(commands)), strict=True):
        keyword, mentioned_points = re.match("[A-Z]+", command)[0], re.findall(r"\d,\d", command)
        assert len(reply.splitlines()) == 1
        assert reply.startswith("UNKNOWN") == (keyword == "WHAT")
        if reply.startswith(("ERROR", "UNKNOWN", "name=")):
            continue
        if keyword in ("START", "RESTART", "BOARD"):
            occupied = set()
        occupied = (
            occupied - set(mentioned_points) if keyword in ("TAKEBACK", "PLAY") else occupied | set(mentioned_points)
        )
        if keyword in ("START", "RESTART", "TAKEBACK"):
            assert reply == "OK"
        else:
            assert re.fullmatch(r"\d+,\d+", reply)
            assert reply not in occupied
            occupied.add(reply)
