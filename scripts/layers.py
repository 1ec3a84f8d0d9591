"""Checks that each folder includes only what docs/architecture.md allows it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.+?)[>"]')
RAW_STRING = re.compile(r'\bR"(\w*)\(.*?\)\1"', re.DOTALL)
# Layers that may use less than everything above them.
NARROW = {"kernels": {"base", "tensor"}}
# Both ends of the runner's protocol are compiled from these.
SHARED_WITH_RUNNER = {"src/opkit/compile/protocol.h", "src/opkit/compile/wire.h"}
SEARCH_PATH = ["src", "include", "ascendc/emulator/include", "ascendc/emulator/src", "."]


def read_layers(root: Path) -> list[str]:
    """The folders of src/, from the lowest up, as the page's table lists them."""
    page = (root / "docs" / "architecture.md").read_text(encoding="utf-8")
    return list(dict.fromkeys(re.findall(r"^\| `src/(\w+)/", page, re.MULTILINE)))


def resolve(root: Path, source: Path, name: str) -> Path | None:
    """The project's file that an include names, relative to the root."""
    folders = [root / folder for folder in SEARCH_PATH]
    if source.is_relative_to(root / "ascendc"):
        folders.sort(key=lambda folder: not folder.is_relative_to(root / "ascendc"))
    for folder in [source.parent, *folders]:
        path = (folder / name).resolve()
        if path.is_file() and path.is_relative_to(root):
            return path.relative_to(root)
    return None


def objection(layers: list[str], user: Path, used: Path) -> str | None:
    """Why `user` may not include `used`."""
    top, used_top = user.parts[0], used.parts[0]
    if top == "ascendc":
        is_protocol = "runner" in user.parts and used.as_posix() in SHARED_WITH_RUNNER
        return None if used_top == top or is_protocol else "ascendc/ stands apart"
    if top == "include":
        return None if used_top == top else "a public header includes only public ones"
    if used_top not in (top, "include", "src"):
        return f"{top}/ does not use {used_top}/"
    if top != "src" or used_top != "src" or not {user.parts[1], used.parts[1]} <= set(layers):
        return None
    layer, used_layer = user.parts[1], used.parts[1]
    allowed = NARROW.get(layer, set(layers[: layers.index(layer)])) | {layer}
    return None if used_layer in allowed else f"{layer} may not use {used_layer}"


def find_faults(root: Path) -> Iterator[str]:
    layers = read_layers(root)
    for folder in sorted((root / "src").iterdir()):
        if folder.is_dir() and folder.name not in layers:
            yield f"src/{folder.name}: docs/architecture.md does not list this layer"
    for top in ("include", "src", "ascendc", "cli", "python"):
        for source in sorted((root / top).rglob("*")):
            if source.suffix not in (".h", ".cc", ".cpp"):
                continue
            user = source.relative_to(root)
            code = source.read_text(encoding="utf-8")
            code = RAW_STRING.sub(lambda text: "\n" * text[0].count("\n"), code)
            for number, line in enumerate(code.splitlines(), 1):
                if not (include := INCLUDE.match(line)):
                    continue
                bracket, name = include.groups()
                if used := resolve(root, source, name) if bracket == '"' or "/" in name else None:
                    why = objection(layers, user, used)
                elif top == "include" and "." in name:
                    why = "a public header has no third-party types"
                else:
                    why = None
                if why:
                    yield f"{user}:{number}: includes {name}, but {why}"


def main() -> int:
    faults = list(find_faults(ROOT))
    print(*faults, f"layers: {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
