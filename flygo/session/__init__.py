"""One running game with its bodies, and its playback to viewers."""
