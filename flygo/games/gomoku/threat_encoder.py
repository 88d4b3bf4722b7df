"""The encoder of new flies: the threats that a move makes, blocks and leaves."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.lines import find_candidate_points
from flygo.games.gomoku.patterns import LINE_CLASS_COUNT, Threat
from flygo.games.gomoku.threat_channels import Situation, get_channel_groups
from flygo.games.gomoku.threat_facts import FACT_COUNT, Fact, count_facts
from flygo.games.protocols import CandidateFeatures


class ChannelTable(NamedTuple):
    names: tuple[str, ...]
    selectors: FloatArray
    """float32[FACT_COUNT * LINE_CLASS_COUNT, channel_count]: 1 for the counts that a channel adds up."""
    min_counts: IntArray
    situations: IntArray


@cache
def get_channel_table(size: int) -> ChannelTable:
    channels = [(group, min_count) for group in get_channel_groups(size) for min_count in group.min_counts]
    selectors = np.zeros((FACT_COUNT, LINE_CLASS_COUNT, len(channels)), np.float32)
    for index, (group, _) in enumerate(channels):
        selectors[group.fact, list(group.columns), index] = 1
    return ChannelTable(
        tuple(group.name + (f" {count}" if group.min_counts != (1,) else "") for group, count in channels),
        selectors.reshape(-1, len(channels)),
        np.array([min_count for _, min_count in channels]),
        np.array([group.situations for group, _ in channels]),
    )


def _classify_situations(facts: IntArray) -> IntArray:
    """Return the `Situation` of each candidate, int[n], from its facts, int16[n, FACT_COUNT, LINE_CLASS_COUNT]."""
    own_threats = facts[:, Fact.OWN_THREAT].argmax(axis=1)
    own_before = facts[:, Fact.OWN_POINTS] > facts[:, Fact.OWN_POINTS_GAINED]
    opponent_after = facts[:, Fact.OPPONENT_POINTS] > 0
    is_forced = facts[:, Fact.OPPONENT_THREAT, Threat.FIVE] > 0
    conditions = {
        Situation.MAKES_FIVE: own_threats == Threat.FIVE,
        Situation.SKIPS_FIVE: own_before[:, Threat.FIVE],
        Situation.LEAVES_FIVE: opponent_after[:, Threat.FIVE],
        Situation.MAKES_OPEN_FOUR: own_threats == Threat.OPEN_FOUR,
        Situation.MAKES_FOUR: own_threats >= Threat.FOUR,
        Situation.SKIPS_OPEN_FOUR: own_before[:, Threat.OPEN_FOUR] & ~is_forced,
        Situation.LEAVES_OPEN_FOUR: opponent_after[:, Threat.OPEN_FOUR],
        Situation.MAKES_THREE: own_threats >= Threat.THREE,
        Situation.QUIET: (own_threats > Threat.NONE) | (facts[:, Fact.OPPONENT_THREAT, Threat.NONE] == 0),
        Situation.ISOLATED: own_threats == Threat.NONE,
    }
    situations: IntArray = np.array(list(conditions))[np.argmax(list(conditions.values()), axis=0)]
    return situations


@dataclass(frozen=True)
class ThreatEncoder:
    rules: Rules
    name: str = "threats"
    version: int = 1

    @property
    def channel_names(self) -> tuple[str, ...]:
        return get_channel_table(self.rules.size).names

    def encode_actions(self, state: Board) -> CandidateFeatures:
        return self.encode_cells(state, state.cells)

    def encode_cells(self, state: Board, cells: IntArray) -> CandidateFeatures:
        table, points = get_channel_table(self.rules.size), find_candidate_points(state.rules.size, cells)
        facts = count_facts(state.rules, cells, state.colour_to_move, points)
        counts = facts.reshape(len(points), len(table.selectors)).astype(np.float32) @ table.selectors
        is_presented = _classify_situations(facts)[:, None] & table.situations > 0
        return CandidateFeatures(points, (counts >= table.min_counts) & is_presented)
