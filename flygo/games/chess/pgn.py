"""Reads and writes Portable Game Notation.

python-chess parses each move and writes the files. The main line is tokenized here, because `chess.pgn.read_game`
reports no line numbers and skips text that it does not recognize: it would read the German "Sf3" as the pawn move f3.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import chess
import chess.pgn

from flygo.errors import FlygoError
from flygo.games.chess.files import DECOMPRESSORS, read_lines
from flygo.games.chess.notation import normalize_symbols, parse_move
from flygo.games.chess.state import ChessState, encode_move, parse_fen
from flygo.games.protocols import Game, GameRecord, Outcome

PGN_SUFFIXES = (".pgn", *(f".pgn{suffix}" for suffix in DECOMPRESSORS))
_WINNERS = {"1-0": 0, "0-1": 1, "1/2-1/2": None, "1/2": None, "\u00bd-\u00bd": None, "0.5-0.5": None}
_STANDARD_VARIANTS = {"", "?", "standard", "chess", "classical", "normal", "fromposition"}
_RETAINED_TAGS = {"event", "white", "black", "result", "whiteelo", "blackelo", "fen", "variant"}
_TOKEN = re.compile(
    r"""(?P<comment>\{[^}]*\}?|;.*)
    |(?P<tag>\[\s*(?P<name>\w+)\s*["\u201c](?P<value>(?:\\.|[^\\])*?)["\u201d]\s*\])
    |(?P<malformed_tag>\[\s*[A-Za-z].*)
    |(?P<open>\()|(?P<close>\))
    |(?P<result>(?:1-0|0-1|1/2-1/2|1/2|\u00bd-\u00bd|0\.5-0\.5)(?![\w-])|\*)
    |(?P<number>[1-9]\d*(?:[.\u2026]+|(?!\S)))
    |(?P<annotation>\$\d+|e\.p\.|[^\w\s{}();\[\]$*]{1,20}(?![^\s{}()])|[.\u2026,]+|(?:N|TN|D|ep)(?![^\s{}()]))
    |(?P<move>[^\s{}();$,*]+|\S)""",
    re.VERBOSE,
)
_NULL_MOVE = "--"


def _tokenize_lines(lines: Iterable[str]) -> Iterator[tuple[int, str, re.Match[str] | str]]:
    """Yield the line number, kind and match of each token outside comments. A "fault" token carries a message."""
    comment_line_number = 0
    for line_number, line in enumerate(lines, 1):
        if comment_line_number:
            if line.startswith('[Event "'):
                yield comment_line_number, "fault", "a comment is not closed. Add the missing }."
            elif "}" in line:
                line = line.partition("}")[2]
            else:
                continue
            comment_line_number = 0
        elif line.startswith("%"):
            continue
        for match in _TOKEN.finditer(line if line.lstrip().startswith("[") else normalize_symbols(line)):
            if match.lastgroup != "comment":
                yield line_number, "move" if match[0] == _NULL_MOVE else str(match.lastgroup), match
            elif match[0][0] == "{" and match[0][-1] != "}":
                comment_line_number = line_number
    if comment_line_number:
        yield comment_line_number, "fault", "a comment is not closed. Add the missing }."


class _RecordBuilder:
    """Accumulates the tokens of one game."""

    def __init__(self, label: str, start: str = "") -> None:
        self.label = label
        self.tags: dict[str, str] = {}
        self.board = parse_fen(start) if start else chess.Board()
        self.start = start
        self.fault = ""
        self.has_movetext = False
        self.variation_depth = 0
        self.variation_line_number = 0

    def set_fault(self, line_number: int, message: str) -> None:
        self.fault = self.fault or f"{self.label}, line {line_number}: {message}"

    def add_tag(self, name: str, value: str) -> None:
        if name in _RETAINED_TAGS:
            self.tags[name] = re.sub(r'\\(["\\])', r"\1", value).strip()
        if name == "variant" and value.lower().replace(" ", "") not in _STANDARD_VARIANTS:
            raise FlygoError(f"the variant {value[:40]!r} is not supported. Only standard chess is.")
        if name == "fen" and value.strip() and not self.fault:
            state = ChessState(value)
            self.board, self.start = state.board, state.start

    def add_movetext(self, line_number: int, kind: str, text: str) -> None:
        self.has_movetext = True
        if kind == "open":
            self.variation_line_number = self.variation_line_number if self.variation_depth else line_number
            self.variation_depth += 1
        elif kind == "close":
            if not self.variation_depth:
                raise FlygoError("a variation is closed that was never opened. Remove the ).")
            self.variation_depth -= 1
        elif kind == "move" and not self.variation_depth and not self.fault:
            self.board.push(parse_move(self.board, text))

    def is_ended_by(self, kind: str, match: re.Match[str]) -> bool:
        """Return whether the token belongs to the next game, although this one has no result token."""
        if kind == "tag":
            return self.has_movetext or (match["name"].lower() == "event" and "event" in self.tags)
        if kind == "malformed_tag":
            return self.has_movetext
        return match[0] == "1." and len(self.board.move_stack) > 1 and not self.variation_depth and not self.tags

    def build_record(self, game: Game, result: str = "*") -> GameRecord:
        if self.variation_depth:
            self.set_fault(self.variation_line_number, "a variation is not closed. Add the missing ).")
        result = result if result in _WINNERS else normalize_symbols(self.tags.get("result", "*"))
        final_outcome = None if self.fault else self.board.outcome()
        outcome = Outcome(_WINNERS[result], "recorded") if result in _WINNERS else None
        if final_outcome and (self.board.is_checkmate() or outcome is None or outcome.winner is None):
            winner = None if final_outcome.winner is None else int(final_outcome.winner == chess.BLACK)
            outcome = Outcome(winner, final_outcome.termination.name.lower())
        white, black = (self.tags.get(side, "").replace("\ufffd", "?") for side in ("white", "black"))
        return GameRecord(
            game,
            tuple(map(encode_move, self.board.move_stack)),
            self.start,
            ("" if white == "?" else white, "" if black == "?" else black),
            outcome,
            (self._get_rating("whiteelo"), self._get_rating("blackelo")),
            self.fault,
        )

    def _get_rating(self, tag_name: str) -> int | None:
        match = re.match(r"[1-9][0-9]{1,3}\b", self.tags.get(tag_name, ""))
        return int(match[0]) if match else None


def parse_pgn(game: Game, lines: Iterable[str], source_name: str = "", start: str = "") -> Iterator[GameRecord]:
    """Yield the main line of each game in `lines`. `start` is the FEN of games without a FEN tag."""
    builder: _RecordBuilder | None = None
    game_count = 0
    for line_number, kind, token in _tokenize_lines(lines):
        if kind == "annotation":
            continue
        if builder and not isinstance(token, str) and builder.is_ended_by(kind, token):
            yield builder.build_record(game)
            builder = None
        if builder is None:
            game_count += 1
            builder = _RecordBuilder(f"{source_name}: game {game_count}".removeprefix(": "), start)
        try:
            if isinstance(token, str):
                builder.has_movetext = True
                raise FlygoError(token)
            if kind == "tag":
                builder.add_tag(token["name"].lower(), token["value"])
            elif kind == "result" and not builder.variation_depth:
                yield builder.build_record(game, token[0])
                builder = None
            elif kind == "malformed_tag":
                raise FlygoError('a tag is malformed. Write it as [Name "value"].')
            else:
                builder.add_movetext(line_number, kind, token[0])
        except FlygoError as error:
            assert builder is not None
            builder.set_fault(line_number, str(error))
    if builder:
        yield builder.build_record(game)


def read_pgn(game: Game, path: Path) -> Iterator[GameRecord]:
    """Stream the games of a PGN file, or of the PGN files under a directory."""
    file_paths = [path]
    if path.is_dir():
        file_paths = sorted(entry for entry in path.rglob("*") if entry.name.lower().endswith(PGN_SUFFIXES))
    is_empty = True
    for file_path in file_paths:
        for record in parse_pgn(game, read_lines(file_path), str(file_path)):
            is_empty = False
            yield record
    if is_empty:
        raise FlygoError(f"{path} contains no chess game. Give a PGN file, or a directory of them.")


def format_pgn(records: Sequence[GameRecord]) -> bytes:
    return "".join(f"{_format_game(record)}\n\n" for record in records).encode(errors="replace")


def _format_game(record: GameRecord) -> str:
    pgn_game = chess.pgn.Game.from_board(ChessState(record.start, record.actions).board)
    for side, name, rating in zip(("White", "Black"), record.player_names, record.ratings, strict=True):
        pgn_game.headers[side] = " ".join(name.split())[:100] or "?"
        if rating is not None:
            pgn_game.headers[f"{side}Elo"] = str(rating)
    if record.outcome:
        pgn_game.headers["Result"] = {0: "1-0", 1: "0-1", None: "1/2-1/2"}[record.outcome.winner]
    return pgn_game.accept(chess.pgn.StringExporter())
