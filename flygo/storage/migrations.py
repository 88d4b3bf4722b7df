"""Converts the contents of earlier save formats to the current one, in memory."""

from typing import Any

import numpy as np

from flygo.agent.learning_rules.replay_buffer import create_rows
from flygo.agent.stimuli import pack_stimuli
from flygo.arrays import Array
from flygo.games.registry import create_game

FORMAT_1_ENCODER = "lines"


def migrate_header(header: dict[str, Any]) -> dict[str, Any]:
    """Format 1 stored Gomoku rules and no encoder. Its flies keep their encoder and learning rule."""
    if header["flygo_save"] == 1:
        config = header["identity"]
        game = create_game("gomoku", config.pop("rules"))
        config["task"] = {"game": "gomoku", "options": game.options, "encoder": FORMAT_1_ENCODER, "encoder_version": 1}
        config["channel_names"] = game.get_encoder(FORMAT_1_ENCODER, 1).channel_names
        config["error_rule"] = "comparison"
    return header


def migrate_replay_rows(rows: Array, save_format: int, channel_count: int) -> Array:
    """Format 1 stored each stimulus as an int64 with one bit for each channel."""
    if save_format > 1:
        return rows
    migrated = create_rows(pack_stimuli((rows["view"][:, None] >> np.arange(channel_count) & 1).astype(bool)))
    for field in ("score", "value", "game"):
        migrated[field] = rows[field]
    return migrated
