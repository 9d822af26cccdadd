"""The `correctover-ibex` command. Hooks and proxies start cold, so they do not load typer."""

import sys
from importlib import import_module

_WITHOUT_TYPER = ("hook", "proxy", "relay")


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else ""
    if name in _WITHOUT_TYPER:
        sys.exit(import_module(f"correctover_ibex._cli.{name}").main(sys.argv[2:]))
    import_module("correctover_ibex._cli.commands").main()


if __name__ == "__main__":
    main()
