"""Identifies the game of a record file from its content, without importing any game's rules."""

import re

import webencodings

HEAD_BYTES = 65_536
_COMPRESSED_SUFFIXES = (".zst", ".gz", ".bz2")
_GOMOKU_START = re.compile(r'\s*"?piskvor|[^\[{]*\(\s*(?:;|[A-Z]{1,2}\s*\[)', re.IGNORECASE)
_PGN_TAG = re.compile(r'^[ \t]*\[\s*\w+\s*["\u201c]', re.MULTILINE)
_CHESS_MOVE = re.compile(r"^[^#\n]*?(?:\b[KQRBN][a-h]?x?[a-h][1-8]|\b[a-h]x[a-h][1-8]|\bO-O)\b", re.MULTILINE)


def detect_game_name(file_name: str, content: bytes) -> str:
    """Return "chess" or "gomoku" from the first HEAD_BYTES. The name decides only if they fit both, as "e4 e5" does."""
    text = "\n".join(webencodings.decode(content[:HEAD_BYTES], "utf-8")[0].splitlines())
    if _PGN_TAG.search(text):
        return "chess"
    if _GOMOKU_START.match(text):
        return "gomoku"
    return (
        "chess" if _CHESS_MOVE.search(text) or file_name.lower().endswith((".pgn", *_COMPRESSED_SUFFIXES)) else "gomoku"
    )
