"""Which library code stands behind a function, so that editing it reruns what it made.

Comments, docstrings, error messages and definitions that the function never reaches do not count.
Code that uses `__file__` counts with the data files beside it. Standard library only.
"""

import ast
from collections import defaultdict
from copy import copy
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from socialcore.common.files import digest, file_digest, is_clutter, list_files

PACKAGE = Path(__file__).parents[1]
# A job is handed its one record of these tables, so another record or a new citation reruns
# nothing. A table counts only where it is asked for by name.
_TABLES = {"KINDS", "METHODS", "NETWORKS", "SHIPPED"}


class _Content(NamedTuple):
    text: str
    imports: list[tuple[str, str]]
    names: set[str]


class _Statement:
    """A top-level statement of a module. It is read only when reached, to start runs quickly."""

    def __init__(self, file: Path, node: ast.stmt, binds: set[str]) -> None:
        self.file, self.node = file, node
        self.binds = binds
        """The names that it defines. A statement that defines none always counts."""

    @cached_property
    def content(self) -> _Content:
        text, imports, names = _read(self.node)
        if "__file__" in names:
            text += "".join(map(file_digest, _data_files(self.file.parent, text)))
        is_import = isinstance(self.node, ast.Import | ast.ImportFrom)
        return _Content("" if is_import else digest(text), imports, names)


def _data_files(folder: Path, code: str) -> list[Path]:
    """Return the files beside a module that are not Python, and those in folders that it names."""
    named = [path for path in folder.iterdir() if path.is_dir() and repr(path.name) in code]
    paths = [*folder.iterdir(), *(file for inner in named for file in list_files(inner))]
    return sorted(p for p in paths if p.is_file() and p.suffix != ".py" and not is_clutter(p.name))


@cache
def code_digest(*names: str) -> str:
    """Return a fingerprint of each `module:name`, or whole `module`, and of all that it uses."""
    queue, seen = [name.partition(":")[::2] for name in names], set()
    reached: dict[str, dict[int, str]] = defaultdict(dict)
    while queue:
        if (item := queue.pop()) not in seen:
            seen.add(item)
            texts, uses = _reach(*item)
            reached[item[0]] |= texts
            queue += uses
    return digest({m: [texts[p] for p in sorted(texts)] for m, texts in reached.items() if texts})


@cache
def _reach(module: str, name: str) -> tuple[dict[int, str], set[tuple[str, str]]]:
    """Return the statements behind a name, by their places in the module, and what they use."""
    texts: dict[int, str] = {}
    uses = set()
    if name and file_of(f"{module}.{name}"):
        uses.add((f"{module}.{name}", ""))
    for place, statement in enumerate(_statements(module)):
        if not name or not statement.binds or name in statement.binds:
            text, imports, names = statement.content
            texts |= {place: text} if text else {}
            uses |= {*imports, *((module, used) for used in names & _bound(module))}
    return texts, {use for use in uses if use[1] not in _TABLES and file_of(use[0])}


def imported_by(*modules: str) -> set[str]:
    """Return these modules and all that they import, other libraries by their top name alone."""
    queue, seen = list(modules), set()
    while queue:
        if (module := queue.pop()) not in seen:
            seen.add(module)
            queue += filter(None, [module.rpartition(".")[0]])
            for source, name in (i for s in _statements(module) for i in s.content.imports):
                inside = [m for m in (source, f"{source}.{name}") if file_of(m)]
                queue += inside or [source.partition(".")[0]]
    return seen


@cache
def file_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts)
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return file if package == "socialcore" and file.is_file() else None


@cache
def _statements(module: str) -> list[_Statement]:
    if (file := file_of(module)) is None:
        return []
    found = []
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                (alone := copy(node)).names = [alias]
                found.append(_Statement(file, alone, {alias.asname or alias.name}))
        elif not _is_inert(node):
            targets = getattr(node, "targets", [node.target] if hasattr(node, "target") else [])
            binds = {node.name} if hasattr(node, "name") else _read(targets).names
            found.append(_Statement(file, node, binds))
    return found


@cache
def _bound(module: str) -> set[str]:
    return {name for statement in _statements(module) for name in statement.binds}


def _read(tree: object) -> _Content:
    """Return a syntax tree's text, imports and names, several times as fast as `ast.dump`."""
    tokens: list[object] = []
    imports, names = [], set()
    stack: list[Any] = [tree]
    while stack:
        node = stack.pop()
        if (kind := type(node)) is list:
            tokens.append([len(node)])
            stack += node
        elif not isinstance(node, ast.AST):
            tokens.append(node)
        else:
            part: Any = node
            if kind is ast.Name:
                names.add(part.id)
            elif kind is ast.FunctionDef or kind is ast.ClassDef:
                part.body = [statement for statement in part.body if not _is_inert(statement)]
            elif kind is ast.Call and getattr(part.func, "id", "") == "SocialcoreError":
                part.args = []
            elif kind is ast.ImportFrom:
                imports += [(str(part.module), alias.name) for alias in part.names]
            elif kind is ast.Import:
                imports += [(alias.name, "") for alias in part.names]
            tokens.append((kind.__name__,))
            stack += [getattr(node, field, None) for field in node._fields]
    return _Content(repr(tokens), imports, names)


def _is_inert(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return getattr(statement.test, "id", "") == "TYPE_CHECKING"
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
