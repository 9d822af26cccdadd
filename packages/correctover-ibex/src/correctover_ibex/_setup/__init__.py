"""Adding Counterfoil to a host's settings, and taking it out again."""
