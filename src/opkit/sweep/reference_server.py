"""Runs NumPy references for `op test`, which talks to it on descriptor 3."""

# ruff: noqa: E402
import sys

# `python -c` searches the working folder first, where a user's file could hide a standard module.
sys.path[:] = [folder for folder in sys.path if folder]

import functools
import inspect
import json
import socket
import traceback
import types
from pathlib import Path
from typing import Any

import numpy as np

CHANNEL = socket.socket(fileno=3).makefile("rwb")


class MisfitError(Exception):
    """The function does not fit the operator."""


def read(size: int) -> bytes:
    data = CHANNEL.read(size)
    if len(data) < size:
        sys.exit()
    return data


def send(message: Any, arrays: Any = ()) -> None:
    text = json.dumps(message).encode()
    CHANNEL.write(len(text).to_bytes(8, sys.byteorder) + text)
    for array in arrays:
        CHANNEL.write(array.tobytes())
    CHANNEL.flush()


def read_inputs(request: Any) -> Any:
    ports: Any = [[] for _ in request.get("dynamic", ())]
    for entry in request.get("inputs", ()):
        blank = np.empty(entry["shape"], entry["dtype"])
        array = np.frombuffer(bytearray(read(blank.nbytes)), blank.dtype).reshape(blank.shape)
        ports[entry["port"]].append(array)
    return [
        arrays if request["dynamic"][port] else (arrays or [None])[0]
        for port, arrays in enumerate(ports)
    ]


@functools.cache
def load(file: str) -> Any:
    sys.path.append(str(Path(file).parent))
    module = types.ModuleType(f"reference{len(sys.path)}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))
    return vars(module)


def find(request: Any) -> Any:
    function = load(request["file"]).get(request["function"])
    if not callable(function):
        raise MisfitError(f"has no function {request['function']}()")
    return function


def call(function: Any, inputs: Any, request: Any) -> Any:
    parameters = inspect.signature(function).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    attributes = {k: v for k, v in request["attributes"].items() if takes_all or k in parameters}
    keywords = {k: json.loads(v) for k, v in {**attributes, **request["arguments"]}.items()}
    result = function(*inputs, **keywords)
    dtypes = request["outputs"]
    is_many = isinstance(result, tuple) or (isinstance(result, list) and len(dtypes) > 1)
    outputs = list(result) if is_many else [result]
    if any(output is None for output in outputs):
        raise MisfitError("returned None")
    if len(outputs) != len(dtypes):
        raise MisfitError(f"returned {len(outputs)} arrays for {len(dtypes)} outputs")
    return [np.asarray(output).astype(dtypes[k]) for k, output in enumerate(outputs)]


def describe(error: BaseException, file: str) -> Any:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    if isinstance(error, SyntaxError) and error.filename == file:
        lines.append(error.lineno)
    text = str(error)
    if not isinstance(error, MisfitError):
        text = f"raised {type(error).__name__}: {text}"
    return {
        "error": text.encode(errors="replace").decode(),
        "where": f"{file}:{lines[-1]}" if lines else file,
    }


def serve() -> None:
    # Overflow and NaN are for the comparison to judge.
    np.seterr(all="ignore")
    send({})
    while True:
        request = json.loads(read(int.from_bytes(read(8), sys.byteorder)))
        inputs = read_inputs(request)
        try:
            function = find(request)
            outputs = call(function, inputs, request) if "outputs" in request else []
        except (Exception, SystemExit) as error:
            send(describe(error, request["file"]))
        else:
            send({"shapes": [output.shape for output in outputs]}, outputs)


if __name__ == "__main__":
    serve()
