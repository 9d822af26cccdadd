"""No modules import each other in a circle, even inside a function or only for types."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from places import ROOT

PACKAGES = ROOT / "packages"


def module_files():
    for source in PACKAGES.glob("*/src"):
        for path in source.rglob("*.py"):
            parts = path.relative_to(source).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__"), ".".join(parts[:-1]), path


def imported(path, package, modules):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield inner if (inner := f"{base}.{alias.name}") in modules else base


def test_the_modules_can_be_put_in_an_order_in_which_each_needs_only_earlier_ones():
    files = list(module_files())
    modules = {name for name, _, _ in files}
    needs = {name: modules & set(imported(path, package, modules)) for name, package, path in files}
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("counterfoil_core._errors") < order.index("correctover_ibex")
