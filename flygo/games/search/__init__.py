"""Lookahead over any `Game`, ordered and valued by a `SearchEvaluator`."""
