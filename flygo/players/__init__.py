"""Fly, built-in and external players, and the parser of player specs."""
