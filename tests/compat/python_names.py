"""The package's public names and the ways to call them, a line each."""

import ast
import inspect
import pkgutil
import typing
from pathlib import Path

import shapewright
import shapewright.dask

STUB = ast.parse(Path(shapewright.__file__).with_name("_core.pyi").read_text())
# Users get the other classes from calls.
BUILT_BY_USERS = ("AclBackend", "Registry", "Session")


def python_names():
    found = {f"{each.name}: module" for each in pkgutil.iter_modules(shapewright.__path__)}
    found = {line for line in found if not line.startswith("_")}
    for module, scope in ((shapewright, ""), (shapewright.dask, "dask.")):
        for name in module.__all__:
            found.update(described(scope + name, getattr(module, name)))
    return found


def described(name, thing):
    stubs = [each for each in STUB.body if getattr(each, "name", None) == name]
    if stubs and thing is getattr(shapewright._core, name):
        for stub in stubs:
            yield from stubbed(name, stub)
    elif inspect.isclass(thing):
        yield from members(name, thing)
    elif inspect.isfunction(thing):
        yield from parameters(name, thing)
    else:
        yield name


def members(name, kind):
    yield name
    if issubclass(kind, BaseException):
        yield from (f"{name}: derives from {base.__name__}" for base in kind.__mro__[1:-3])
        return
    if name in BUILT_BY_USERS:
        yield from parameters(name, kind.__init__)
    for member in {*dir(kind)} - {*dir(tuple)} | {*typing.get_type_hints(kind)}:
        if not member.startswith("_"):
            yield from described(f"{name}.{member}", getattr(kind, member, None))


def parameters(name, function):
    yield name
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for position, each in enumerate(given):
        default = "" if each.default is each.empty else f"={each.default!r}"
        if each.kind is each.VAR_KEYWORD:
            (options,) = typing.get_args(each.annotation)
            yield from (f"{name}(*, {key}=None)" for key in options.__annotations__)
        else:
            place = "*" if each.kind is each.KEYWORD_ONLY else position
            yield f"{name}({place}, {each.name}{default})"


def stubbed(name, node):
    yield name
    if isinstance(node, ast.ClassDef):
        for each in node.body:
            if isinstance(each, ast.FunctionDef):
                yield from stubbed(f"{name}.{each.name}", each)
        return
    ordered = [each.arg for each in node.args.args if each.arg != "self"]
    yield from (f"{name}({position}, {each})" for position, each in enumerate(ordered))
    yield from (f"{name}(*, {each.arg})" for each in node.args.kwonlyargs)
