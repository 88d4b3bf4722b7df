"""Training runs, matches, evaluation and studies."""
