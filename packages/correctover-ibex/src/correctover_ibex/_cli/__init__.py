"""The `correctover-ibex` command."""
