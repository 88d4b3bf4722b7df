"""Gomoku: rules, encoders, evaluators, record formats and the Gomocup protocol."""
