"""Fixtures shared by the command-line tests."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import pytest

pytest.register_assert_rewrite("support")

from support import parse_model, save_model  # noqa: E402


@pytest.fixture
def model_file(tmp_path: Path) -> Callable[..., Path]:
    """Saves a ModelProto, or text with `parse_model`'s options, and gives the file's path."""
    numbers = itertools.count()

    def save(model: onnx.ModelProto | str, **options: Any) -> Path:
        if isinstance(model, str):
            model = parse_model(model, **options)
        return save_model(model, tmp_path / f"model{next(numbers)}.onnx")

    return save
