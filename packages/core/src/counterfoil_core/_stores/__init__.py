"""Where lines and checkpoints are kept. A store knows nothing of chains or signatures."""
