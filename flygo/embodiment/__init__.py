"""Connects an agent to a simulated body."""
