"""The stubs and the docstrings are true."""

import ast
import inspect
import re
from pathlib import Path

import shapewright as sw


def test_everything_public_has_a_docstring():
    for name in sw.__all__:
        thing = getattr(sw, name)
        assert thing.__doc__, name
        members = vars(thing).items() if inspect.isclass(thing) else []
        for key, member in members:
            if not key.startswith("_") and (callable(member) or isinstance(member, property)):
                assert member.__doc__, f"{name}.{key}"


def parameters(function):
    """Their names, and how many may be given by position."""
    names = [argument.arg for argument in (*function.args.args, *function.args.kwonlyargs)]
    return names, len(function.args.args)


def compare(stub, real):
    declared = [node for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    offered = {name for name, value in vars(real).items() if name[0] != "_" and name != "version"}
    assert {node.name for node in declared if node.name[0] != "_"} == offered
    for node in declared:
        member = getattr(real, node.name)
        if isinstance(node, ast.ClassDef):
            compare(node, member)
        elif not isinstance(member, property):
            # Defaults are written as a backslash and a number.
            text = re.sub(r"\\=?\d+", "0", member.__nb_signature__[0][0])
            signature = ast.parse(text.rpartition(" -> ")[0] + ": ...").body[0]
            assert parameters(node) == parameters(signature), node.name


def test_the_stub_matches_the_extension():
    compare(ast.parse(Path(sw.__file__).with_name("_core.pyi").read_text()), sw._core)
