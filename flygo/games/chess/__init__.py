"""Chess, on the rules of python-chess. Player 0 is White."""
