"""Hooks for coding agents: each host's events and answers, as an edge on a run."""
