"""The source that a module rests on: its own, and all that it imports from its package."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path


def source_digest(module: str) -> str:
    """Return a hash that changes when the module, or any that it imports from its package, does."""
    digest = hashlib.sha256()
    for _, source in sorted(sources_of(module).items()):
        digest.update(hashlib.sha256(source).digest())
    return digest.hexdigest()


def sources_of(module: str) -> dict[str, bytes]:
    """Return the source of the module and of all its imports from its package, by module name.

    Indirect imports count too.
    """
    package = module.partition(".")[0]
    root = Path(sys.modules[package].__path__[0]).parent
    sources: dict[str, bytes] = {}
    waiting = {module}
    seen = set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        place = root.joinpath(*name.split("."))
        path = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
        if name != module and not path.is_file():
            continue  # a function or a constant, not a module
        sources[name] = path.read_bytes()
        parent = ".".join(path.parent.relative_to(root).parts)
        imported = {resolve_name(found, parent) for found in _imports(sources[name])}
        waiting |= {found for found in imported if found.partition(".")[0] == package} - seen
    return sources


@cache
def _imports(source: bytes) -> frozenset[str]:
    return frozenset(_names_imported(ast.parse(source)))


def _names_imported(node: ast.AST) -> Iterator[str]:
    """Yield each dotted name that the code imports, which may or may not be a module."""
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            dots = "." * level
            yield dots + (module or "")
            yield from (dots + ".".join(filter(None, [module, alias.name])) for alias in names)
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            pass  # it never runs
        case _:
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.expr):  # no expression holds an import
                    yield from _names_imported(child)
