"""What the package raises. Faults inside a readable model are diagnostics instead."""

import builtins


class Error(Exception):
    """The base of every problem that shapewright raises."""


class UsageError(Error, ValueError):
    """An argument makes no sense, by itself or for this model."""


class ArgumentTypeError(UsageError, TypeError):
    """An argument has the wrong type."""


class FileError(Error, OSError):
    """A file cannot be read or written, or does not hold what it should."""


class OutOfMemoryError(Error, MemoryError):
    """More memory is needed than the machine has to give."""


class SizeOverflowError(Error, OverflowError):
    """A size does not fit in 64 bits."""


class BackendError(Error, RuntimeError):
    """A backend failed, or returned something other than the model's outputs."""


class TimeoutError(Error, builtins.TimeoutError):
    """A gear was not ready in time."""


class RuleEnded(BaseException):
    """Unwinds a shape rule that cannot go on. Not an Exception, so that the rule lets it pass."""


for _kind in (Error, ArgumentTypeError, *Error.__subclasses__()):
    # Tracebacks and pickles use the public name.
    _kind.__module__ = "shapewright"


def wrong_type(value: object, name: str, wanted: str) -> ArgumentTypeError:
    return ArgumentTypeError(f"{name} takes {wanted}, not {type(value).__name__}")
