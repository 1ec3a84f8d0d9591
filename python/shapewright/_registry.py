"""Shape rules for your own operators."""

import functools
import typing
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from . import _core
from ._errors import UsageError, wrong_type

Rule = TypeVar("Rule", bound=Callable[[_core.InferContext], None])

# In the order of the library's AttributeValue, each with a value of its type.
_KINDS: dict[Any, Any] = {int: 0, float: 0.0, str: "", list[int]: [], list[float]: []}


def _declare(name: str, value: Any) -> tuple[str, int, Any, bool]:
    required = isinstance(value, type) or typing.get_origin(value) is not None
    kind: Any = value if required else int if isinstance(value, bool) else type(value)
    if isinstance(value, list | tuple):
        kind = list[float] if any(isinstance(item, float) for item in value) else list[int]
    if kind not in _KINDS:
        raise UsageError(
            f"attribute {name!r} takes int, float, str, list[int], list[float] or such a value"
        )
    return name, list(_KINDS).index(kind), _KINDS[kind] if required else value, required


class Registry:
    """The built-in operators and your own. Pass it as `registry=` to a model's methods."""

    def __init__(self) -> None:
        self._registry = _core.Registry()
        # The library sees them only weakly, as the collector cannot see through it.
        self._rules: list[object] = []

    def op(
        self,
        name: str,
        *,
        inputs: Mapping[str, str | None],
        outputs: Mapping[str, str | None],
        domain: str = "",
        since: int = 1,
        attributes: Mapping[str, Any] | None = None,
        types: Mapping[str, Iterable[Any]] | None = None,
    ) -> Callable[[Rule], Rule]:
        """A decorator that makes a function of an InferContext the operator's shape rule.

        inputs, outputs: each port's dtype, a type variable such as "T", or None for any dtype. A
            name that ends in "?" is optional, and a last one that ends in "..." is variadic.
        attributes: each one's default, or its type if the node must set it.
        types: the dtypes that a type variable may stand for.
        since: the first version of the domain that this definition serves.
        """
        if not isinstance(attributes, Mapping | None):
            raise wrong_type(attributes, "attributes", "a dict")
        declared = [_declare(*attribute) for attribute in (attributes or {}).items()]

        def add(rule: Rule) -> Rule:
            if not callable(rule):
                raise wrong_type(rule, "a shape rule", "a function")
            kept = functools.partial(rule)
            weak = weakref.proxy(kept)
            self._registry.add(name, domain, since, inputs, outputs, declared, types or {}, weak)
            self._rules.append(kept)
            return rule

        return add
