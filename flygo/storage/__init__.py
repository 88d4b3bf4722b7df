"""Checkpoints, migrations, export and the game archive."""
