"""Rules that compute prediction errors from stimuli and targets."""
