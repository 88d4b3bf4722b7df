"""Probes, biology checks, correlation and image choice."""
