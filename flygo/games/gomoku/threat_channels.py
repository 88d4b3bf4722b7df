"""The channels of the "threats" encoder. They are engineered: each states a count, and none carries a value.

A change to these tables changes what saved flies sense, so it needs a new encoder version.
"""

from collections.abc import Iterable
from enum import IntFlag, auto
from typing import NamedTuple

from flygo.games.gomoku.patterns import Line, Threat
from flygo.games.gomoku.threat_facts import Fact, FollowUp, Neighbour


class Situation(IntFlag):
    """The first of these that describes a move. It decides which channels are presented: urgent facts mask the rest."""

    MAKES_FIVE = auto()
    SKIPS_FIVE = auto()
    LEAVES_FIVE = auto()
    MAKES_OPEN_FOUR = auto()
    MAKES_FOUR = auto()
    SKIPS_OPEN_FOUR = auto()
    LEAVES_OPEN_FOUR = auto()
    MAKES_THREE = auto()
    QUIET = auto()
    ISOLATED = auto()
    """Neither colour would make a two there."""


class ChannelGroup(NamedTuple):
    """One channel for each of `min_counts`: it is on if `columns` of `fact` add up to at least that count."""

    name: str
    fact: Fact
    columns: Iterable[int]
    min_counts: tuple[int, ...]
    situations: Situation


_FOUR, _THREE, _QUIET = Situation.MAKES_FOUR, Situation.MAKES_THREE, Situation.QUIET
_FORCING = _FOUR | _THREE
_OPEN = _FORCING | _QUIET
_MAKES = _OPEN | Situation.MAKES_FIVE | Situation.MAKES_OPEN_FOUR
_LEAVES = _OPEN | Situation.LEAVES_FIVE | Situation.LEAVES_OPEN_FOUR | Situation.ISOLATED
_SKIPS = Situation.SKIPS_FIVE | Situation.SKIPS_OPEN_FOUR
_TWOS, _THREES = (Line.NARROW_TWO, Line.WIDE_TWO), (Line.NARROW_THREE, Line.WIDE_THREE)


def _list_from(threat: Threat) -> range:
    return range(threat, Threat.FIVE + 1)


_FORKS = (Threat.DOUBLE_THREE, *_list_from(Threat.FOUR_THREE))

_URGENT_GROUPS = (
    ("makes five", Fact.OWN_THREAT, [Threat.FIVE], (1,), _MAKES),
    ("makes open four or more", Fact.OWN_THREAT, _list_from(Threat.OPEN_FOUR), (1,), _MAKES),
    ("makes four or more", Fact.OWN_THREAT, _list_from(Threat.FOUR), (1,), _MAKES),
    ("blocks five", Fact.OPPONENT_THREAT, [Threat.FIVE], (1,), _LEAVES),
    ("leaves five", Fact.OPPONENT_POINTS, [Threat.FIVE], (1,), _LEAVES),
    ("leaves open four or more", Fact.OPPONENT_POINTS, _list_from(Threat.OPEN_FOUR), (1,), _LEAVES),
    ("skips five", Fact.OWN_POINTS, [Threat.FIVE], (1,), _SKIPS),
    ("skips open four or more", Fact.OWN_POINTS, _list_from(Threat.OPEN_FOUR), (1,), _SKIPS),
    ("no two for either colour", Fact.OWN_THREAT, [Threat.NONE], (1,), Situation.ISOLATED),
)

_GOMOKU_GROUPS = (
    ("makes four-three or more", Fact.OWN_THREAT, _list_from(Threat.FOUR_THREE), (1,), _MAKES),
    ("makes fork or more", Fact.OWN_THREAT, _FORKS, (1,), _MAKES),
    ("makes four with two", Fact.OWN_THREAT, [Threat.FOUR_PLUS], (1,), _OPEN),
    ("makes three with two", Fact.OWN_THREAT, [Threat.THREE_PLUS], (1,), _OPEN),
    ("makes open three", Fact.OWN_LINES, _THREES, (1,), _OPEN),
    ("makes wide three", Fact.OWN_LINES, [Line.WIDE_THREE], (1,), _OPEN),
    ("makes closed three", Fact.OWN_LINES, [Line.CLOSED_THREE], (1, 2), _OPEN),
    ("makes open two", Fact.OWN_LINES, _TWOS, (1, 2, 3), _OPEN),
    ("makes wide two", Fact.OWN_LINES, [Line.WIDE_TWO], (1, 2), _OPEN),
    ("makes closed two", Fact.OWN_LINES, [Line.CLOSED_TWO], (1, 2), _OPEN),
    ("lines without room", Fact.OWN_LINES, [Line.NONE], (1, 2), _OPEN),
    ("blocks open four", Fact.OPPONENT_THREAT, [Threat.OPEN_FOUR], (1,), _LEAVES),
    ("blocks fork", Fact.OPPONENT_THREAT, [Threat.DOUBLE_THREE, Threat.FOUR_THREE], (1,), _OPEN),
    ("blocks four", Fact.OPPONENT_LINES, [Line.FOUR], (1,), _OPEN),
    ("blocks open three", Fact.OPPONENT_LINES, _THREES, (1,), _OPEN),
    ("blocks wide three", Fact.OPPONENT_LINES, [Line.WIDE_THREE], (1,), _OPEN),
    ("blocks closed three", Fact.OPPONENT_LINES, [Line.CLOSED_THREE], (1, 2), _OPEN),
    ("blocks open two", Fact.OPPONENT_LINES, _TWOS, (1, 2), _OPEN),
    ("adds threes", Fact.OWN_LINES_GAINED, _THREES, (2, 3, 4, 6, 8), _OPEN),
    ("adds wide threes", Fact.OWN_LINES_GAINED, [Line.WIDE_THREE], (2, 4), _OPEN),
    ("adds fours", Fact.OWN_LINES_GAINED, [Line.FOUR], (3,), _QUIET),
    ("adds double twos", Fact.OWN_POINTS_GAINED, [Threat.DOUBLE_TWO], (3, 6), _OPEN),
    ("adds threes with two", Fact.OWN_POINTS_GAINED, [Threat.THREE_PLUS], (1, 2, 3), _QUIET),
    ("adds fours with two", Fact.OWN_POINTS_GAINED, [Threat.FOUR_PLUS], (1, 2), _QUIET),
    ("removes threes", Fact.OPPONENT_LINES_LOST, _THREES, (1, 2, 3), _OPEN),
    ("removes twos", Fact.OPPONENT_LINES_LOST, _TWOS, (3, 6), _OPEN),
    ("removes threes with two", Fact.OPPONENT_POINTS_LOST, [Threat.THREE_PLUS], (1, 2), _OPEN),
    ("removes fours", Fact.OPPONENT_LINES_LOST, [Line.FOUR], (1,), _OPEN),
    ("prepares four-three", Fact.OWN_POINTS, [Threat.FOUR_THREE], (1, 2), _QUIET),
    ("prepares double three", Fact.OWN_POINTS, [Threat.DOUBLE_THREE], (1, 2), _QUIET),
    ("prepares four with two", Fact.OWN_POINTS, [Threat.FOUR_PLUS], (1, 3), _QUIET),
    ("leaves four-three or more", Fact.OPPONENT_POINTS, _list_from(Threat.FOUR_THREE), (1,), _LEAVES),
    ("leaves fork or more", Fact.OPPONENT_POINTS, _FORKS, (1,), _LEAVES),
    ("leaves double three", Fact.OPPONENT_POINTS, [Threat.DOUBLE_THREE], (1, 2), _OPEN),
    ("leaves four with two", Fact.OPPONENT_POINTS, [Threat.FOUR_PLUS], (1, 2, 3, 4), _OPEN),
    ("leaves three with two", Fact.OPPONENT_POINTS, [Threat.THREE_PLUS], (1, 2, 4), _OPEN),
    ("block makes two or more", Fact.BLOCK_THREAT, _list_from(Threat.TWO), (1,), _FORCING),
    ("block makes double two or more", Fact.BLOCK_THREAT, _list_from(Threat.DOUBLE_TWO), (1,), _FORCING),
    ("block makes three or more", Fact.BLOCK_THREAT, _list_from(Threat.THREE), (1,), _FORCING),
    ("block makes four or more", Fact.BLOCK_THREAT, _list_from(Threat.FOUR), (1,), _FORCING),
    ("four keeps open four", Fact.FOLLOW_UPS, [FollowUp.OPEN_FOUR], (1,), _FOUR),
    ("four keeps four-three", Fact.FOLLOW_UPS, [FollowUp.FOUR_THREE], (1,), _FOUR),
    ("four keeps fork", Fact.FOLLOW_UPS, [FollowUp.FORK], (1,), _FOUR),
    ("three keeps four-three", Fact.FOLLOW_UPS, [FollowUp.FOUR_THREE], (1,), _THREE),
    ("three keeps fork", Fact.FOLLOW_UPS, [FollowUp.FORK], (1,), _THREE),
    ("keeps four with two", Fact.FOLLOW_UPS, [FollowUp.FOUR_PLUS], (1, 2, 4), _FORCING),
    ("keeps three with two", Fact.FOLLOW_UPS, [FollowUp.THREE_PLUS], (1, 2, 3, 5, 7), _FORCING),
    ("own neighbours", Fact.NEIGHBOURS, [Neighbour.OWN], (1, 2), _OPEN),
    ("opponent neighbours", Fact.NEIGHBOURS, [Neighbour.OPPONENT], (2,), _OPEN),
    ("near edge", Fact.NEIGHBOURS, [Neighbour.EDGE], (1, 2, 3), _OPEN),
)

_TIC_TAC_TOE_GROUPS = (
    ("starts line", Fact.OWN_LINES, [Line.CLOSED_THREE], (1, 2, 3), _OPEN),
    ("blocks empty line", Fact.OPPONENT_LINES, [Line.CLOSED_THREE], (1, 2, 3), _OPEN),
    ("blocks four", Fact.OPPONENT_LINES, [Line.FOUR], (1, 2), _OPEN),
    ("prepares open four", Fact.OWN_POINTS, [Threat.OPEN_FOUR], (1, 2), _OPEN),
    ("block makes four or more", Fact.BLOCK_THREAT, _list_from(Threat.FOUR), (1,), _FOUR),
    ("block prepares open four", Fact.BLOCK_POINTS, [Threat.OPEN_FOUR], (1, 2, 3), _FOUR),
    ("block makes open four", Fact.BLOCK_THREAT, [Threat.OPEN_FOUR], (1,), _FOUR),
    ("four keeps open four", Fact.FOLLOW_UPS, [FollowUp.OPEN_FOUR], (1,), _FOUR),
    ("own neighbours", Fact.NEIGHBOURS, [Neighbour.OWN], (1,), _OPEN),
    ("opponent neighbours", Fact.NEIGHBOURS, [Neighbour.OPPONENT], (1,), _OPEN),
)


def get_channel_groups(size: int) -> list[ChannelGroup]:
    """Every rule set has the same channels, except the 3x3 board."""
    return [ChannelGroup(*row) for row in (*_URGENT_GROUPS, *(_TIC_TAC_TOE_GROUPS if size == 3 else _GOMOKU_GROUPS))]
