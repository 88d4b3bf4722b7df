"""Wiring diagrams: tables, download, stand-in and populations. Knows nothing of dynamics."""
