"""A session and a fly for each visitor."""
