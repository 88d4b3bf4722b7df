"""The decision circuit: calibration, action selection, dopamine and learning rules. Imports no game."""
