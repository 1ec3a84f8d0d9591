"""The command's JSON, as objects with attributes."""

import functools
import html
import json
import types
import typing
from typing import Any

from . import _core
from ._errors import UsageError


@functools.cache
def _fields(kind: type) -> dict[str, Any]:
    return {name: hint for name, hint in typing.get_type_hints(kind).items() if name[0] != "_"}


def _convert(hint: Any, value: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if value is None:
        return None
    if origin in (types.UnionType, typing.Union):
        return _convert(arguments[0], value)
    if origin is list:
        return [_convert(arguments[0], item) for item in value]
    if origin is dict:
        return {key: _convert(arguments[1], item) for key, item in value.items()}
    return hint(value) if isinstance(hint, type) and issubclass(hint, Record) else value


class Record:
    """A JSON object. Each annotation of a subclass names a key, which is None if absent."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    if not typing.TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            fields = _fields(type(self))
            if name not in fields:
                raise AttributeError(f"{type(self).__name__} has no {name!r}", name=name, obj=self)
            value = self.__dict__[name] = _convert(fields[name], self._data.get(name))
            return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *typing.get_type_hints(type(self))})

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._data == other._data

    def __repr__(self) -> str:
        shown = ", ".join(f"{key}={value!r}" for key, value in self._data.items())
        return f"{type(self).__name__}({shown})"

    def to_dict(self) -> dict[str, Any]:
        """A copy of the JSON object."""
        copy: dict[str, Any] = json.loads(json.dumps(self._data))
        return copy


class Diagnostic(Record):
    """One finding. `severity` is "error", "warning" or "note", and `hint` is the next step."""

    code: str
    severity: str
    node: str | None
    message: str
    hint: str | None


class _Printed:
    """What is left of an answer outside its process."""

    def __init__(self, as_json: str, text: str, verbose_text: str) -> None:
        self._json = as_json
        self._texts = (text, verbose_text)

    def json(self) -> str:
        return self._json

    def text(self, verbose: bool) -> str:
        return self._texts[verbose]


class Result(Record):
    """What a command would print. Its attributes are the keys of the command's JSON."""

    schema: int
    diagnostics: list[Diagnostic]

    def __init__(self, answer: _core.Answer | _Printed, options: object = None) -> None:
        self._answer = answer
        # The page may call a registry's rules again.
        self._options = options

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (_Printed(self.to_json(), self.to_text(), self.to_text(True)),)

    def _live(self) -> _core.Answer:
        if isinstance(self._answer, _Printed):
            raise UsageError("a copied or pickled result has only its text and attributes")
        return self._answer

    @functools.cached_property
    def _data(self) -> dict[str, Any]:  # type: ignore[override]
        return self.to_dict()

    @property
    def ok(self) -> bool:
        """Whether no diagnostic is an error."""
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics or ())

    def to_json(self) -> str:
        """What the command prints with `--json`."""
        return self._answer.json()

    def to_dict(self) -> dict[str, Any]:
        """The same, parsed."""
        parsed: dict[str, Any] = json.loads(self.to_json())
        return parsed

    def to_text(self, verbose: bool = False) -> str:
        """What the command prints. `verbose` lists everything rather than a summary."""
        return self._answer.text(bool(verbose))

    def __repr__(self) -> str:
        return self.to_text().rstrip("\n")

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(repr(self))}</pre>'
