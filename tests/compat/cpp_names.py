"""The public C++ declarations, a line each, as Clang reads them."""

import json
import re
import subprocess
from pathlib import Path

from support import ROOT

CLANG = "clang++-22"
EMULATOR = ROOT / "ascendc" / "emulator" / "include"
FUNCTIONS = ("FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXConversionDecl")
# The type of the second is declared and never defined, so a program can do nothing with it.
INTERNAL = ("internal::", "InferResult::analysis")


def cpp_names():
    headers = [path.relative_to(ROOT / "include") for path in (ROOT / "include").rglob("*.h")]
    headers.append(Path("shapewright/emulator/operator.h"))
    source = "".join(f'#include "{header}"\n' for header in headers)
    dump = ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=shapewright"]
    folders = [f"-I{ROOT / 'include'}", f"-I{EMULATOR}"]
    command = [CLANG, "-std=c++20", "-fsyntax-only", *dump, *folders, "-xc++", "-"]
    text = subprocess.check_output(command, input=source, text=True)
    trees = json.loads("[" + text.replace("}\n{", "},{") + "]")
    found = {line for tree in trees for line in declared(tree, "")}
    found = {re.sub(r"\b(shapewright|std)::", "", line) for line in found}
    return {f"#include <{header}>" for header in headers} | {
        line for line in found if not line.startswith(INTERNAL)
    }


def children(node, *kinds):
    return [each for each in node.get("inner", []) if each.get("kind") in kinds]


def declared(node, scope):
    kind, name = node.get("kind"), scope + node.get("name", "")
    spelled = node.get("type", {}).get("qualType")
    if node.get("isImplicit") or node.get("explicitlyDeleted"):
        return
    if kind == "NamespaceDecl":
        for each in node.get("inner", []):
            yield from declared(each, name + "::")
    elif kind == "CXXRecordDecl" and node.get("completeDefinition"):
        yield from members(node, name)
    elif kind == "EnumDecl":
        yield from enumerators(node, name)
    elif kind in FUNCTIONS:
        yield from calls(node, name)
    elif kind in ("TypeAliasDecl", "VarDecl"):
        yield f"{name}: {spelled}"
    elif kind == "ConceptDecl":
        yield f"{name}: concept"
    elif kind == "FriendDecl" or kind.endswith("TemplateDecl"):
        for each in children(node, "CXXRecordDecl", "TypeAliasDecl", *FUNCTIONS)[:1]:
            yield from declared(each, scope)


def members(record, name):
    """Fields are numbered, since an initializer depends on their order."""
    yield f"{name}: type"
    for base in record.get("bases", []):
        yield f"{name}: derives from {base['type']['qualType']}"
    is_public, position = record["tagUsed"] == "struct", 0
    for each in record.get("inner", []):
        if each["kind"] == "AccessSpecDecl":
            is_public = each["access"] == "public"
        elif is_public and each["kind"] == "FieldDecl":
            yield f"{name}::{each['name']}: field {position}, {each['type']['qualType']}"
            position += 1
        elif is_public:
            yield from declared(each, name + "::")


def first_value(node):
    inner = (first_value(each) for each in node.get("inner", []))
    return node.get("value") or next(filter(None, inner), None)


def enumerators(enum, name):
    value = -1
    for each in children(enum, "EnumConstantDecl"):
        value = int(first_value(each) or value + 1)
        yield f"{name}::{each['name']} = {value}"


def calls(function, name):
    """A line for each number of arguments, so that a new one with a default takes none away."""
    parameters = children(function, "ParmVarDecl")
    types = [each["type"]["qualType"] for each in parameters]
    spelled = function["type"]["qualType"]
    result = spelled[: spelled.index("(")].strip()
    after = " const" if re.search(r"\) const[^)]*$", spelled) else ""
    after += " = 0" if function.get("pure") else " virtual" if function.get("virtual") else ""
    for count in range(sum("init" not in each for each in parameters), len(parameters) + 1):
        yield f"{name}({', '.join(types[:count])}){after} -> {result}"
