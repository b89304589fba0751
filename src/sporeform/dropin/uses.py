"""Find the names under ``mindspore`` that a script uses, without running it."""

import ast
from collections.abc import Callable, Iterable

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def _stored(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the variables that these parameters or loop targets bind."""
    return {
        node.arg if isinstance(node, ast.arg) else node.id
        for root in nodes
        for node in ast.walk(root)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    }


def _is_mindspore(name: str | None) -> bool:
    return name is not None and name.partition(".")[0] == "mindspore"


class Scope(ast.NodeVisitor):
    """Follows what each variable of one module or function stands for, statement by statement.

    Args:
        visible: The dotted name of each variable of the enclosing scopes that has one.
        report: Is called with each dotted name and its line.
        exports: Returns the names that ``import *`` takes from a module.
    """

    def __init__(
        self,
        visible: dict[str, str],
        report: Callable[[str, int], None],
        exports: Callable[[str], Iterable[str]],
    ) -> None:
        self._report, self._exports = report, exports
        # A function may run at any time, so it sees what a variable has ever stood for.
        self._now, self._ever = dict(visible), dict(visible)
        self._functions: list[_Function] = []

    def read(self, body: Iterable[ast.AST]) -> None:
        for node in body:
            self.visit(node)
        for function in self._functions:
            hidden = _stored([function.args])
            visible = {name: dotted for name, dotted in self._ever.items() if name not in hidden}
            inner = function.body if isinstance(function.body, list) else [function.body]
            Scope(visible, self._report, self._exports).read(inner)

    def _bind(self, variable: str, dotted: str | None) -> None:
        if dotted and _is_mindspore(dotted):
            self._now[variable] = self._ever[variable] = dotted
        else:
            self._now.pop(variable, None)

    def _dotted(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.Attribute):
            return (owner := self._dotted(node.value)) and f"{owner}.{node.attr}"
        return self._now.get(node.id) if isinstance(node, ast.Name) else None

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            top = alias.name.partition(".")[0]
            self._bind(alias.asname or top, alias.name if alias.asname else top)
            if _is_mindspore(alias.name):
                self._report(alias.name, alias.lineno)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = node.module if node.module and not node.level else ""
        for alias in node.names:
            dotted = module if alias.name == "*" else f"{module}.{alias.name}"
            self._bind(alias.asname or alias.name, dotted)
            if _is_mindspore(module):
                self._report(dotted, alias.lineno)
                for name in self._exports(module) if alias.name == "*" else ():
                    self._bind(name, f"{module}.{name}")

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._bind(node.id, None)
        elif dotted := self._dotted(node):
            self._report(dotted, node.lineno)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if isinstance(node.ctx, ast.Load) and (dotted := self._dotted(node)):
            self._report(dotted, node.lineno)
        else:
            self.visit(node.value)

    def visit_Assign(self, node: ast.Assign) -> None:
        # The value comes first: `ds = ds.MindDataset(path)` still uses the module.
        dotted = self._dotted(node.value)
        self.visit(node.value)
        for target in node.targets:
            self.visit(target)
            if isinstance(target, ast.Name):
                self._bind(target.id, dotted)

    def _defer(self, node: _Function) -> None:
        for part in [node.args, *getattr(node, "decorator_list", ())]:
            self.visit(part)
        self._functions.append(node)

    def _apart(self, node: ast.ClassDef | _Comprehension) -> None:
        """The variables of a class or a comprehension hide others only inside it."""
        outer = dict(self._now)
        for name in _stored(loop.target for loop in getattr(node, "generators", ())):
            self._bind(name, None)
        self.generic_visit(node)
        self._now = outer

    visit_FunctionDef = visit_AsyncFunctionDef = visit_Lambda = _defer
    visit_ClassDef = visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _apart
