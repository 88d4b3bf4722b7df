"""Game protocols, the game loop and search, and one package for each game. Imports no agent."""
