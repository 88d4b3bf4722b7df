"""The lookup tables of the feature encoders. The browser has only their loops."""

from typing import Any

import numpy as np

from flygo.errors import FlygoError
from flygo.games.chess import bitboards, facts
from flygo.games.chess.encoder import MOVE_CHANNELS, ChessEncoder
from flygo.games.gomoku import line_encoder, patterns, threat_facts
from flygo.games.gomoku.line_encoder import LineEncoder
from flygo.games.gomoku.threat_encoder import ThreatEncoder, get_channel_table
from flygo.games.protocols import FeatureEncoder
from flygo.session.explanation import describe_line_channels

PORTED_VERSION = 1


def describe_encoder(encoder: FeatureEncoder) -> dict[str, Any]:
    if encoder.version == PORTED_VERSION:
        match encoder:
            case LineEncoder():
                return {"name": encoder.name, **_describe_line_encoder(encoder)}
            case ThreatEncoder():
                return {"name": encoder.name, **_describe_threat_encoder(encoder)}
            case ChessEncoder():
                return {"name": encoder.name, **_describe_chess_encoder()}
    raise FlygoError(f"The browser has no encoder {encoder.name!r} of version {encoder.version}. Export another fly.")


def _describe_line_encoder(encoder: LineEncoder) -> dict[str, Any]:
    return {
        "channels": line_encoder._get_channel_table(encoder.rules).T.tolist(),
        "descriptions": [describe_line_channels([name], encoder.rules.connect) for name in encoder.channel_names],
    }


def _describe_threat_encoder(encoder: ThreatEncoder) -> dict[str, Any]:
    rules, table = encoder.rules, get_channel_table(encoder.rules.size)
    columns = zip(table.selectors.T, table.min_counts.tolist(), table.situations.tolist(), strict=True)
    return {
        "offsets": patterns.get_neighbour_offsets(rules.connect, rules.exact),
        "lines": patterns.build_line_table(rules.connect, rules.exact),
        "threats": patterns.build_threat_table(),
        "follow_up_classes": threat_facts.FOLLOW_UP_CLASSES.tolist(),
        "channels": [
            {"facts": np.flatnonzero(selector).tolist(), "min_count": min_count, "situations": situations}
            for selector, min_count, situations in columns
        ],
    }


def _describe_chess_encoder() -> dict[str, Any]:
    tables = (
        bitboards.RAYS, bitboards.KNIGHT_ATTACKS, bitboards.KING_ATTACKS, bitboards.PAWN_ATTACKS, facts.FRONT_SPANS
    )  # fmt: skip
    return {
        "tables": [table.view(np.uint64) for table in tables],
        "facts": facts.MOVE_FACTS,
        "channels": [(facts.MOVE_FACTS.index(channel.fact), *channel[2:]) for channel in MOVE_CHANNELS],
    }
