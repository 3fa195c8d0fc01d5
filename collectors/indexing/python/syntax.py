"""Answers small questions about a syntax tree, which need no knowledge of types."""

from __future__ import annotations

import ast
import string
from collections.abc import Iterable, Iterator

Definition = ast.FunctionDef | ast.AsyncFunctionDef
LOGGING = frozenset(("print", "debug", "info", "warning", "warn", "error", "exception", "log"))
# These take a message, and make nothing of its fields.
INDIFFERENT = LOGGING | {"isinstance", "type", "len", "bool", "str", "repr", "format", "id", "hasattr"}
_PUNCTUATION = string.punctuation.replace("_", "").encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))  # several times quicker than a pattern


def last_name(node: ast.AST) -> str:
    if type(node) is ast.Name:
        return node.id
    if type(node) is ast.Attribute:
        return node.attr
    if type(node) is ast.Call:
        return last_name(node.func)
    return last_name(node.value) if type(node) is ast.Subscript else ""


def line_of(node: ast.expr | ast.keyword | ast.pattern) -> int:
    """Python puts an attribute on the line of its name."""
    return (type(node) is ast.Attribute and node.end_lineno) or node.lineno


def root_name(node: ast.AST) -> str:
    """Returns the variable that a chain of attributes begins with."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return last_name(node)


def nodes_in(trees: Iterable[ast.AST]) -> list[ast.AST]:
    return [node for tree in trees for node in ast.walk(tree)]


def is_none(node: ast.expr | None) -> bool:
    return type(node) is ast.Constant and node.value is None


def is_default(node: ast.expr | None) -> bool:
    match node:
        case ast.Name() | ast.Attribute():
            return last_name(node).isupper()  # a constant; it matters only where the tracer saw no other value
        case ast.Constant(value):
            return not value or str(value).endswith("UNSPECIFIED")
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]) | ast.Call(ast.Name("list" | "dict" | "tuple"), [], []):
            return True
    return False


def filtered_dict(node: ast.AST | None) -> str:
    """Returns the `d` of `{k: v for k, v in d.items() if v}`, or "" for anything else."""
    match node:
        case ast.DictComp(ast.Name(key), ast.Name(value), [ast.comprehension(target, ast.Call(items), conditions)]):
            is_by_value = all(getattr(each, "id", "") != key for each in nodes_in(conditions))
            if is_by_value and ast.unparse(target) == f"({key}, {value})" and last_name(items) == "items":
                return root_name(items) if ast.unparse(items).count(".") == 1 else ""
    return ""


def words_in(text: str) -> list[str]:
    return text.encode().translate(_TO_SPACES).decode().split()


def unnested(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If | ast.Try):
            fallbacks = (each for handler in getattr(statement, "handlers", ()) for each in handler.body)
            imports = (each for each in fallbacks if isinstance(each, ast.Import | ast.ImportFrom))
            yield from unnested([*statement.body, *statement.orelse, *imports])
        else:
            yield statement


def type_parameters(node: Definition | ast.ClassDef) -> list[str]:
    return [each.name for each in getattr(node, "type_params", ())]  # Python 3.11 has none


def class_made_by(call: ast.Call) -> ast.ClassDef | None:
    """Returns the class statement that a call such as `namedtuple("Point", "x y")` stands for."""
    members: list[ast.expr | None]
    match last_name(call) in ("namedtuple", "NamedTuple", "TypedDict", "make_dataclass") and call.args:
        case [ast.Constant(title), ast.Constant(str(text)), *_]:
            members = [ast.Constant(each) for each in text.replace(",", " ").split()]
        case [ast.Constant(title), ast.List(given) | ast.Tuple(given) | ast.Dict(given), *_]:
            members = [each.elts[0] if isinstance(each, ast.Tuple) and each.elts else each for each in given]
        case _:
            return None
    names = [str(each.value) for each in members if isinstance(each, ast.Constant)]
    body: list[ast.stmt] = [ast.AnnAssign(ast.Name(each), ast.Name("Any"), None, 1) for each in names]
    return ast.ClassDef(str(title), [], [], body, []) if len(names) == len(members) else None


def declares_attribute(statement: object) -> bool:
    return isinstance(statement, ast.AnnAssign) and last_name(statement.annotation) != "ClassVar"


def attributes_declared(name: str, statement: object) -> list[str]:
    match statement:
        case ast.Assign(value=ast.Tuple(slots) | ast.List(slots)) if name == "__slots__":
            return [str(each.value) for each in slots if isinstance(each, ast.Constant)]
        case ast.Assign(value=ast.Call()) if name.islower() and not name.startswith("_"):  # as an ORM's columns are
            return [name]
    return [name] if declares_attribute(statement) else []


def assigned_attributes(body: list[ast.stmt]) -> Iterator[str]:
    for statement in unnested(body):
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                for each in target.elts if isinstance(target, ast.Tuple) else [target]:
                    match each:
                        case ast.Attribute(ast.Name("self"), name) if not name.startswith("_"):
                            yield name
