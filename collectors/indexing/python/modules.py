"""Holds the project's modules, classes and functions, and what their names and annotations stand for."""

from __future__ import annotations

import ast
import os
import re
import sys
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, reduce
from typing import TypeVar

from protocov.collectors.indexing.python.annotations import UNPARSABLE, annotated, parts_of, unquoted
from protocov.collectors.indexing.python.request import End, IndexedMessage, IndexRequest
from protocov.collectors.indexing.python.syntax import (
    Definition,
    assigned_attributes,
    attributes_declared,
    class_made_by,
    declares_attribute,
    filtered_dict,
    last_name,
    type_parameters,
    unnested,
    words_in,
)
from protocov.collectors.indexing.python.values import (
    BoundMethod,
    Collection,
    Imported,
    MessageClass,
    MessageValue,
    NamedType,
    RecordValue,
    TypeArguments,
    Value,
    message_in,
    spelled_names,
)
from protocov.collectors.probe.project_files import is_test_path

_T = TypeVar("_T")
_PATCH = re.compile(r"""patch(?:\.object|\.setattr)?\([\s\w.,]*["'][\w.]*?(\w+)["']""")
_PROBING = re.compile(r"hasattr|getattr|DESCRIPTOR|fields_by_name|\bhas(_\w+)?\(")
_AUTOMATIC = re.compile(r"\b((primary_key|auto_now(_add)?)=True|onupdate=|server_default=[\w.]*(now|timestamp)\()")
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "cached_property", "override", "abstractmethod"}


class PythonModule:
    def __init__(self, project: PythonProject, name: str, path: str) -> None:
        self.project, self.name, self.path = project, name, path
        self.is_searched = False  # for sites
        self.spread_dicts: dict[End, ast.Dict] = {}  # by a message's construction, the keys that variables give it

    @cached_property
    def text(self) -> str | None:
        path = os.path.join(self.project.request.root, self.path)
        with suppress(OSError, SyntaxError, UnicodeDecodeError), tokenize.open(path) as file:
            return file.read()
        return None

    @cached_property
    def lines(self) -> list[str]:
        return (self.text or "").split("\n")

    @cached_property
    def probed_names(self) -> set[str]:
        """Returns, in lower case, the fields of which it asks whether they exist, as code for several schemas does."""
        asking = (each.lower() for each in self.lines if _PROBING.search(each))
        return {name for each in asking for name in re.findall(r"""["'](\w+?)(?:_field_number)?["']""", each)}

    @cached_property
    def tree(self) -> ast.Module | None:
        with suppress(*UNPARSABLE), warnings.catch_warnings(action="ignore"):
            return ast.parse(self.text or "")
        return None

    @cached_property
    def names(self) -> dict[str, Value | ast.expr | ast.AnnAssign]:
        """Returns what the module defines and imports. What it assigns is not looked at yet."""
        names: dict[str, Value | ast.expr | ast.AnnAssign] = {}
        changed, loaded = set[str](), set[str]()
        for statement in unnested(self.tree.body if self.tree else []):
            match statement:
                case ast.Import() | ast.ImportFrom():
                    for name, imported in self.imports(statement):
                        # A later one is a fallback, or for the type checker, unless it is the one that was loaded.
                        if name not in names or (imported.name in self.project.loaded and name not in loaded):
                            names[name] = imported
                        loaded.update([name] if imported.name in self.project.loaded else ())
                case ast.ClassDef(name=name):
                    names[name] = self.project.cls(self, statement, name, is_global=True)
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                    names[name] = self.project.function(self, statement, name)
                case ast.Assign([ast.Name(name)], ast.Call() as call) if made := class_made_by(call):
                    names[name] = self.project.cls(self, made, name, is_global=True)
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                    changed.update([name] if name in names else ())
                    is_declared = isinstance(statement, ast.AnnAssign) and not spelled_names(value)
                    names.setdefault(name, statement if is_declared else value)  # type: ignore[arg-type]
                case ast.AugAssign(ast.Name(name)) | ast.Expr(ast.Call(ast.Attribute(ast.Name(name)))):
                    changed.add(name)
                case _ if type(statement).__name__ == "TypeAlias":  # Python 3.12's `type Orders = ...`
                    name_node, *_, aliased = ast.iter_child_nodes(statement)
                    names[last_name(name_node)] = aliased  # type: ignore[assignment]
        lists = (name for name in changed if isinstance(first := names.get(name), ast.expr) and spelled_names(first))
        return names | dict.fromkeys(lists)  # a list of names may have grown

    def aliases_of(self, classes: set[str]) -> Iterator[str]:
        """Yields the other names that it gives these classes, under which any module may import them."""
        for name, value in self.names.items() if self.is_searched else ():
            match value.value if isinstance(value, ast.AnnAssign) else value:
                case (
                    Imported(its)
                    | ast.Attribute(attr=its)
                    | ast.Name(its)
                    | MessageClass(IndexedMessage(class_name=its))
                ):
                    if name not in classes and not classes.isdisjoint(its.split(".")[-2:]):
                        yield name

    @cached_property
    def _starred(self) -> list[str]:
        imports = (each for each in unnested(self.tree.body if self.tree else []) if isinstance(each, ast.ImportFrom))
        return [found.name[:-2] for each in imports for name, found in self.imports(each) if name == "*"]

    def imports(self, statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Imported]]:
        for each in statement.names:
            if isinstance(statement, ast.Import):
                top = each.name.partition(".")[0]
                yield each.asname or top, Imported(each.name if each.asname else top)
                continue
            package = self.name.split(".") + ["__init__"] * self.path.endswith("__init__.py")
            above = package[: -statement.level] if statement.level else []
            yield each.asname or each.name, Imported(".".join(filter(None, [*above, statement.module, each.name])))

    def lookup(self, name: str) -> Value:
        found = self.names.get(name)
        if isinstance(found, ast.AST):
            self.names[name] = None  # in case it refers to itself
            found = self.names[name] = self._defined(found)
        if found is None and self._starred and name not in self.names:
            candidates = (Imported(f"{module}.{name}") for module in self._starred)
            return next((each for each in candidates if self.project.resolve(each) or self.project.exports(each)), None)
        return found

    def reference(self, node: ast.expr) -> Value:
        """Returns what a name or a dotted name stands for."""
        if type(node) is ast.Name:
            return self.lookup(node.id)
        if type(node) is ast.Attribute:
            return self.project.member(self.reference(node.value), node.attr)
        match node:
            case ast.Call(ast.Attribute(holder, "pb"), []):  # proto-plus's stock class
                return self.reference(holder)
            case ast.Call() if made := class_made_by(node):
                return self.project.cls(self, made, made.name, is_global=True)
        return spelled_names(node)

    def annotated(self, node: ast.expr | None, known: TypeArguments | None = None) -> Value:
        """Returns what an annotation says of a value."""
        return annotated(self, node, known) if node else None

    def instance_of(self, cls: Value) -> Value:
        match self.project.resolved(cls):
            case MessageClass(message):
                return MessageValue(message)
            case NamedType(instance):
                return instance
            case Imported(name) if name.startswith(("typing", "google.protobuf.message.", "proto.Message")):
                return None  # the base class of all messages says no more than a missing annotation does
            case PythonClass() | Imported() as record:
                return RecordValue(record)
        return None

    def is_type_variable(self, name: str) -> bool:
        found = self.project.resolved(self.lookup(name))
        return isinstance(found, NamedType) and found.is_variable

    def _defined(self, node: ast.expr | ast.AnnAssign) -> Value:
        """Returns what a global name stands for, if that is a type, a message, or an alias of another name."""
        match node:
            case ast.AnnAssign(annotation=annotation, value=value) if last_name(annotation) == "TypeAlias":
                return self.reference(value) or NamedType(self.annotated(value)) if value else None
            case ast.AnnAssign(annotation=annotation, value=value):
                declared = self.annotated(annotation)
                return declared if message_in(declared) or not value else self._defined(value)
            case ast.Subscript() | ast.BinOp():
                return NamedType(instance) if message_in(instance := self.annotated(node)) else None
            case ast.Call(function, keywords=keywords) if last_name(function) == "TypeVar":
                bound = self.annotated(next((each.value for each in keywords if each.arg == "bound"), None))
                return NamedType(message_in(bound) and bound, is_variable=True)
            case ast.Call(function, [ast.Constant(str(module))]) if last_name(function) == "import_module":
                return Imported(module)
            case ast.Call(function) if last_name(function) in self.project.class_names:
                return message_in(self.annotated(function))
        return self.reference(node)


class PythonFunction:
    def __init__(self, module: PythonModule, node: Definition, name: str, owner: PythonClass | None) -> None:
        self.module, self.node, self.name, self.owner = module, node, name, owner
        self.decorators = {last_name(each) for each in node.decorator_list}
        arguments = node.args
        self.parameters = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        self.is_bound = bool(owner and self.parameters) and "staticmethod" not in self.decorators
        self.is_global = owner.is_global if owner else "." not in name  # no function's variables are in its sight
        self.is_wrapped = not self.decorators <= _PLAIN_DECORATORS
        self.is_filter = _is_filter(node)
        self.is_property = any(each.endswith("property") for each in self.decorators)

    @cached_property
    def result_variables(self) -> set[str]:
        """Returns the type variables in the annotation of its result."""
        returns = unquoted(self.node.returns)
        names = {each.id for each in ast.walk(returns) if isinstance(each, ast.Name)} if returns else set()
        own = type_parameters(self.node)
        return {each for each in names if each in own or self.module.is_type_variable(each)}

    @cached_property
    def words(self) -> frozenset[str]:
        lines = self.module.lines[self.node.lineno - 1 : self.node.end_lineno]
        return frozenset(words_in("\n".join(lines)))


class PythonClass:
    def __init__(self, module: PythonModule, node: ast.ClassDef, name: str, is_global: bool) -> None:
        self.module, self.node, self.name = module, node, name
        self.is_global = is_global  # no function's variables are in its sight
        self.attribute = cache(self._attribute)  # each use of an attribute asks again
        self._is_busy = False

    @property
    def qualified(self) -> str:
        return f"{self.module.name}.{self.name}"

    @cached_property
    def lineage(self) -> list[PythonClass]:
        """Returns the class itself, and then those of its bases that can be found."""
        if self._is_busy:
            return []
        self._is_busy = True
        bases = (each.value if isinstance(each, ast.Subscript) else each for each in self.node.bases)
        found = (self.module.project.resolved(self.module.reference(each)) for each in bases)
        return [self, *(one for base in found if isinstance(base, PythonClass) for one in base.lineage)]

    @cached_property
    def services(self) -> list[str]:
        """Returns the names of those that it is a servicer of."""
        bases = ((each, one) for each in self.lineage for one in each.node.bases if last_name(one).endswith("Servicer"))
        names = (getattr(each.module.reference(base), "name", last_name(base)) for each, base in bases)
        return [each.removesuffix("Servicer") for each in names]

    @cached_property
    def type_arguments(self) -> dict[PythonClass, TypeArguments]:
        """Returns what the variables of its generic bases stand for, where it says so, as in `Wrapper[Order]`."""
        found: dict[PythonClass, TypeArguments] = {}
        for each in self.lineage:
            for node in (one for one in each.node.bases if isinstance(one, ast.Subscript)):
                base = each.module.project.resolved(each.module.reference(node.value))
                if isinstance(base, PythonClass):
                    given = (each.module.annotated(part, found.get(each)) for part in parts_of(node))
                    found.setdefault(base, dict(zip(base._variables(), given, strict=False)))
        return found

    def _variables(self) -> list[str]:
        bases = sorted(self.node.bases, key=lambda each: last_name(each) not in ("Generic", "Protocol"))
        names = (last_name(part) for each in bases if isinstance(each, ast.Subscript) for part in parts_of(each))
        return type_parameters(self.node) or list(dict.fromkeys(filter(self.module.is_type_variable, names)))

    def definitions(self) -> Iterator[PythonClass | PythonFunction]:
        project = self.module.project
        for node in unnested(self.node.body):
            if isinstance(node, ast.ClassDef):
                yield project.cls(self.module, node, f"{self.name}.{node.name}", self.is_global)
            elif isinstance(node, Definition):
                yield project.function(self.module, node, f"{self.name}.{node.name}", self)

    @cached_property
    def own(self) -> dict[str, PythonClass | PythonFunction | ast.AnnAssign | ast.Assign]:
        own: dict[str, PythonClass | PythonFunction | ast.AnnAssign | ast.Assign] = {}
        for statement in unnested(self.node.body):
            match statement:
                case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                    own[name] = statement
        for each in self.definitions():
            if isinstance(each, PythonClass) or each.decorators.isdisjoint(("setter", "deleter")):
                own[each.node.name] = each
        return own

    def find(self, name: str) -> tuple[PythonClass, PythonClass | PythonFunction | ast.AnnAssign | ast.Assign] | None:
        for each in self.lineage:
            if name in each.own:
                return each, each.own[name]
        return None

    def inherited(self, name: str) -> Iterator[PythonFunction]:
        """Yields its bases' methods of that name, the nearest first."""
        return (method for each in self.lineage[1:] if isinstance(method := each.own.get(name), PythonFunction))

    def _attribute(self, name: str) -> Value:
        """Returns what the class's body says of an instance's attribute."""
        owner, member = self.find(name) or (self, None)
        known = self.type_arguments.get(owner)
        if isinstance(member, PythonFunction):
            return BoundMethod(member, known)
        if isinstance(member, ast.AnnAssign) and (declared := owner.module.annotated(member.annotation, known)):
            return declared
        found = self.module.project.resolved(self.module.project.member(self, name))
        return found if isinstance(found, MessageClass | PythonClass) else None

    @cached_property
    def arguments(self) -> list[str]:
        """Returns the names of the constructor's arguments, in order."""
        found = self.find("__init__")
        if found and isinstance(found[1], PythonFunction):
            return [each.arg for each in found[1].parameters[1:]]
        declared = ((name, one) for each in reversed(self.lineage) for name, one in each.own.items())
        return list(dict.fromkeys(name for name, statement in declared if declares_attribute(statement)))

    @cached_property
    def members(self) -> frozenset[str]:
        """Returns an instance's public data: what the constructor takes or sets, and what has a setter."""
        names = set(self.arguments)
        for each in self.lineage:
            for name, statement in each.own.items():
                names.update(attributes_declared(name, statement))
            for method in (one for one in unnested(each.node.body) if isinstance(one, Definition)):
                if any(last_name(decorator) == "setter" for decorator in method.decorator_list):
                    names.add(method.name)
                elif method.name in ("__init__", "__post_init__"):
                    names.update(assigned_attributes(method.body))
        return frozenset(name.lstrip("_") for name in names)

    @cached_property
    def derived(self) -> set[str]:
        """Returns the members that the constructor works out from arguments of other names."""
        found = self.find("__init__")
        body = unnested(found[1].node.body) if found and isinstance(found[1], PythonFunction) else ()
        return {
            name
            for each in body
            if not {one.id for one in ast.walk(each) if isinstance(one, ast.Name)}.isdisjoint(self.arguments)
            for name in assigned_attributes([each])
        }.difference(self.arguments) | self._computed

    @cached_property
    def set_by_the_database(self) -> set[str]:
        columns = ((name, getattr(its, "value", None)) for each in self.lineage for name, its in each.own.items())
        return {name for name, its in columns if isinstance(its, ast.Call) and _AUTOMATIC.search(ast.unparse(its))}

    @property
    def _computed(self) -> set[str]:
        """Returns the fields of a dataclass that only its `__post_init__` gives a value."""
        method = self.own.get("__post_init__")
        assigned = assigned_attributes(method.node.body) if isinstance(method, PythonFunction) else ()
        return {e for e in assigned if isinstance(its := self.own.get(e), ast.AST) and "init=False" in ast.unparse(its)}

    @cached_property
    def unoffered(self) -> set[str]:
        """Returns the arguments of its bases that its own constructor never gives, so that they keep their defaults."""
        own = self.own.get("__init__")
        if not isinstance(own, PythonFunction) or own.node.args.kwarg or own.node.args.vararg:
            return set()
        calls = [each for each in ast.walk(own.node) if isinstance(each, ast.Call) and last_name(each) == "__init__"]
        given = max((len(each.args) for each in calls), default=0)
        inherited = {name for base in self.lineage[1:] for name in base.arguments[given:]} if calls else set()
        is_spread = any(not keyword.arg for each in calls for keyword in each.keywords)
        return set() if is_spread else inherited - own.words

    @cached_property
    def properties(self) -> frozenset[str]:
        own = (pair for each in self.lineage for pair in each.own.items())
        return frozenset(name for name, each in own if isinstance(each, PythonFunction) and each.is_property)


class PythonProject:
    def __init__(self, request: IndexRequest) -> None:
        self.request = request
        self.class_names = {each.class_name.partition(".")[0] for each in request.messages}
        paths = set(request.paths)
        self.by_path = {path: PythonModule(self, _import_names(path, paths)[0], path) for path in request.paths}
        self._functions: dict[Definition, PythonFunction] = {}
        self._classes: dict[ast.ClassDef, PythonClass] = {}
        self._resolved: dict[tuple[str, bool], Value] = {}
        self._by_name: dict[str, PythonModule | None] = _unambiguous(
            (name, module) for path, module in self.by_path.items() for name in _import_names(path, paths)
        )
        for path, module in self.by_path.items():
            if not self._by_name[module.name]:  # two services have a module of that name
                module.name = next(filter(self._by_name.get, _import_names(path, paths)), module.name)
        self._generated = {each.module for each in request.messages if each.has_builder}
        self._messages = _unambiguous(
            (f"{name}.{each.class_name}{ending}", each)
            for each in request.messages
            if each.module
            for ending in ("", ".Builder")[: 1 + each.has_builder]
            for name in (each.module, *(_import_names(each.path, paths) if each.path else ()))
        )
        self.loaded = {each.module for each in request.messages} | self._messages.keys()

    @cached_property
    def patched(self) -> set[str]:
        """Returns the last name of each thing that a test replaces."""
        tests = (module for path, module in self.by_path.items() if is_test_path(path))
        return {name for each in tests for name in _PATCH.findall(each.text or "")}

    def function(
        self, module: PythonModule, node: Definition, name: str, owner: PythonClass | None = None
    ) -> PythonFunction:
        if node not in self._functions:
            self._functions[node] = PythonFunction(module, node, name, owner)
        return self._functions[node]

    def cls(self, module: PythonModule, node: ast.ClassDef, name: str, is_global: bool) -> PythonClass:
        if node not in self._classes:
            self._classes[node] = PythonClass(module, node, name, is_global)
        return self._classes[node]

    def rpc_values(self, name: str, *hints: str) -> list[Value]:
        """Returns an RPC's request and response. Among namesakes, a hint is a service or a request's number."""
        found: list[Value] = []
        keys = (name, *(f"{one}.{name}" for each in hints for one in (each, each.rpartition(".")[2])))
        for each in next(filter(any, (self.request.rpcs.get(key, ()) for key in keys)), (None, None)):
            message = each and MessageValue(self.request.messages[each.number])
            found.append(Collection(message) if each and each.is_stream else message)
        return found

    def member(self, holder: Value, name: str) -> Value:
        """Returns an attribute of a module or a class."""
        if isinstance(holder, Imported):
            return Imported(f"{holder.name}.{name}")
        if isinstance(holder, MessageClass):
            nested = self._messages.get(f"{holder.type.module}.{holder.type.class_name}.{name}")
            return MessageClass(nested) if nested else None
        if isinstance(holder, PythonClass) and (found := holder.find(name)):
            owner, member = found
            if isinstance(member, PythonClass | PythonFunction):
                return member
            # A list of names may be a subclass's.
            return owner.module.reference(member.value) if member.value and not spelled_names(member.value) else None
        return None

    def exports(self, imported: Imported) -> bool:
        """Tells if one of the project's modules has that name, even for another module. A `_pb2` is not parsed."""
        holder, _, name = imported.name.rpartition(".")
        module = None if holder.endswith("_pb2") else self._module(holder, reads_libraries=False)
        return module is not None and name in module.names

    def resolved(self, value: Value) -> Value:
        """Returns what an import leads to, or else the value itself."""
        return (self.resolve(value) or value) if isinstance(value, Imported) else value

    def resolve(self, imported: Imported, reads_libraries: bool = False) -> Value:
        """A library's source is read only on request, or to follow what may be a message class that it exports."""
        if (key := (imported.name, reads_libraries)) not in self._resolved:
            parts = imported.name.split(".")
            self._resolved[key] = None  # in case two modules import it from each other
            self._resolved[key] = self._follow(parts, reads_libraries or not self.class_names.isdisjoint(parts[-2:]))
        return self._resolved[key]

    def _follow(self, parts: list[str], reads_libraries: bool) -> Value:
        if message := self._messages.get(".".join(parts)):
            return MessageClass(message)
        for split in range(len(parts) - 1, 0, -1):
            name = ".".join(parts[:split])
            is_generated = name.endswith("_pb2") or name in self._generated
            if is_generated and name in self._by_name:  # it was not loaded, or that is no message
                return None
            if not is_generated and (module := self._module(name, reads_libraries)):  # which may export such a module
                found = reduce(self.member, parts[split + 1 :], module.lookup(parts[split]))
                return self.resolve(found, reads_libraries) if isinstance(found, Imported) else found
        return None

    def _module(self, name: str, reads_libraries: bool) -> PythonModule | None:
        if name not in self._by_name and reads_libraries and name.partition(".")[0] not in sys.stdlib_module_names:
            stems = (os.path.join(folder, *name.split(".")) for folder in self.request.import_path)
            files = (stem + ending for stem in stems for ending in (os.sep + "__init__.py", ".py"))
            self._by_name[name] = next((PythonModule(self, name, each) for each in files if os.path.isfile(each)), None)
        found = self._by_name.get(name)
        return found if found and (reads_libraries or not os.path.isabs(found.path)) else None


def _is_filter(node: Definition) -> bool:
    """Tells if it only returns its one dict, or its keywords, less some values such as None."""
    last = node.body[-1]
    if not (type(last) is ast.Return and (name := filtered_dict(last.value))):
        return False
    names = [each.arg for each in (*node.args.args, node.args.kwarg) if each]
    return names == [name] and len(node.body) == 1 + bool(ast.get_docstring(node))


def _import_names(path: str, paths: set[str]) -> list[str]:
    """Returns the names that a file may be imported by, the likeliest first. Any folder but a package may be a root."""
    parts = path.removesuffix(".py").split("/")
    is_package = ["/".join([*parts[:end], "__init__.py"]) in paths for end in range(len(parts))]
    starts = [at for at in range(len(parts)) if not (at and any(is_package[1 : at + 1]))]
    below_src = [at for at in starts if at and parts[at - 1] == "src"]
    likeliest = below_src[-1] if below_src else starts[-1] if any(is_package[1:]) else 0
    names = (".".join(parts[at:]).removesuffix(".__init__") for at in (likeliest, *starts))
    return [name for at, name in enumerate(names) if not at or name.partition(".")[0] not in sys.stdlib_module_names]


def _unambiguous(pairs: Iterable[tuple[str, _T]]) -> dict[str, _T | None]:
    found: dict[str, _T | None] = {}
    for name, value in pairs:
        found[name] = value if found.get(name, value) is value else None
    return found
