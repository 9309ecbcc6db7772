"""Imports point one way, commands use only the public API, and every public name is explained."""

import ast
import graphlib
import inspect
from pathlib import Path

import pytest

import vanda_py as vp

ROOT = Path(__file__).resolve().parent.parent
LAYERS = [
    "errors",
    "runtime",
    "core",
    "algebras",
    "search",
    "features",
    "products",
    "grammar",
    "text",
    "formats",
    "corpus",
    "constraints",
    "decoder",
    "model",
    "training",
    "files",
    "drawing",
    "visual",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        names = (
            [node.module]
            if isinstance(node, ast.ImportFrom)
            else [a.name for a in node.names]
            if isinstance(node, ast.Import)
            else []
        )
        yield from (name for name in names if name.startswith(("vanda_py", "vanda_cli")))


def test_imports_point_down():
    for path in (ROOT / "vanda_py").rglob("*.py"):
        own = path.relative_to(ROOT / "vanda_py")
        for name in imports(path) if own != Path("__init__.py") else ():
            assert name.startswith("vanda_py."), (own, name)
            assert LAYERS.index(name.split(".")[1]) <= LAYERS.index(Path(own.parts[0]).stem), (own, name)


def test_no_imports_form_a_circle():
    """Imports inside functions and under TYPE_CHECKING count too."""
    paths = {}
    for top in (ROOT / "vanda_py", ROOT / "cli/vanda_cli"):
        for path in top.rglob("*.py"):
            paths[".".join(path.relative_to(top.parent).with_suffix("").parts).removesuffix(".__init__")] = path
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
                graph[module].update(name if name in paths else node.module for name in names)
            elif isinstance(node, ast.Import):
                graph[module].update(alias.name for alias in node.names)
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(paths)


def test_commands_use_only_the_public_api():
    for path in (ROOT / "cli").rglob("*.py"):
        used = {name for name in imports(path) if name.startswith("vanda_py")}
        assert used <= {"vanda_py", "vanda_py.drawing", "vanda_py.files", "vanda_py.visual"}, path


@pytest.mark.parametrize("package", ["", "drawing", "visual"])
def test_public_names_have_docstrings(package):
    module = pytest.importorskip(f"vanda_py.{package}") if package else vp
    values = {name: getattr(module, name) for name in module.__all__}
    for owner in filter(inspect.isclass, list(values.values())):
        members = ((name, getattr(owner, name)) for name in vars(owner) if not name.startswith("_"))
        values |= {
            f"{owner.__name__}.{name}": member
            for name, member in members
            if inspect.isfunction(member) or isinstance(member, property)
        }
    assert [name for name, value in values.items() if not inspect.getdoc(value)] == []
