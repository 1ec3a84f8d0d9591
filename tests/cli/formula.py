"""Evaluates the formulas that `infer --json` prints, without any code of shapewright's."""

import ast
import math
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from types import CodeType

import numpy as np

FUNCTIONS = {
    "__builtins__": {},
    "abs": abs,
    "ceil": math.ceil,
    "f32": lambda x: float(np.float32(float(x))),
    "floor": math.floor,
    "max": max,
    "min": min,
    "sqrt": math.sqrt,
    "_exact": Fraction,
}


class ExactDivision(ast.NodeTransformer):
    """Makes `/` a quotient of fractions."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div):
            node.left = ast.Call(ast.Name("_exact", ast.Load()), [node.left], [])
            node.right = ast.Call(ast.Name("_exact", ast.Load()), [node.right], [])
        return node


@cache
def compiled(text: str) -> CodeType:
    tree = ExactDivision().visit(ast.parse(text, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<formula>", "eval")


def evaluate(formula: int | str | None, sizes: Mapping[str, int]) -> float | None:
    """The value: None if it needs more than `sizes`, and NaN if it is undefined there."""
    if not isinstance(formula, str):
        return formula
    if "?" in formula:
        return None
    try:
        return eval(compiled(formula), FUNCTIONS, sizes)
    except NameError:
        return None
    except (ArithmeticError, ValueError):
        return math.nan
