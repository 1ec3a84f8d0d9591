"""Runs clang-tidy on the project's sources, skipping those that have passed before.

A pass is remembered under a hash of all that could change the verdict: the file and everything it
includes, its compiler flags, the configuration and clang-tidy's version. Paths are hashed relative
to the project, so a fresh clone in another folder shares the cache. Sources are checked in the
batches that the build compiles them in.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLANG_TIDY = "clang-tidy-22"
SCAN_DEPS = "clang-scan-deps-22"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shapewright" / "tidy"
CACHE_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Unit:
    """One file that is compiled, and the mark that exists if it has passed as it is now."""

    source: Path
    #: A folder's own configuration, which clang-tidy would not find from a batch.
    config: Path | None
    mark: Path | None


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def scan_includes(database: Path) -> dict[Path, list[Path]]:
    """The files that each source reads. A source that cannot be preprocessed is left out."""
    command = [SCAN_DEPS, f"-compilation-database={database}", "-format=experimental-full"]
    scan = subprocess.run(command, capture_output=True, text=True, check=False)
    return {
        Path(step["input-file"]): [Path(name) for name in step["file-deps"]]
        for unit in json.loads(scan.stdout or "{}").get("translation-units", [])
        for step in unit["commands"]
    }


def members_of(source: Path, build: Path) -> list[Path]:
    if source.parent != build / "batches":
        return [source]
    return [(source.parent / name).resolve() for name in re.findall('"(.*)"', source.read_text())]


def configs_for(source: Path) -> list[Path]:
    """The nearest comes first."""
    configs = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
    return list(filter(Path.exists, configs))


def cache_key(settings: str, files: Iterable[Path]) -> str:
    lines = [settings, *(f"{path} {digest(path)}" for path in files)]
    portable = sorted(line.replace(str(ROOT), ".") for line in lines)
    return hashlib.sha256("\n".join(portable).encode()).hexdigest()


def list_units(build: Path, roots: list[Path]) -> list[Unit]:
    database = build / "compile_commands.json"
    includes = scan_includes(database)
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True).splitlines()[0]
    units = []
    for entry in json.loads(database.read_text()):
        source = Path(entry["file"])
        # The build also compiles fetched libraries, and nanobind's sources from .venv.
        members = members_of(source, build)
        is_foreign = any(map(members[0].is_relative_to, (build, ROOT / ".venv")))
        if is_foreign or not any(each.is_relative_to(root) for each in members for root in roots):
            continue
        configs = configs_for(members[0])
        mark = None
        if source in includes:
            mark = CACHE / cache_key(f"{version} {entry['command']}", includes[source] + configs)
        units.append(Unit(source, configs[0] if len(configs) > 1 else None, mark))
    return units


def check(build: Path, unit: Unit) -> bool:
    config = [f"--config-file={unit.config}"] if unit.config else []
    command = [CLANG_TIDY, "--quiet", *config, f"-p={build}", str(unit.source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, end="", flush=True)
    elif unit.mark:
        unit.mark.touch()
    return done.returncode == 0


def forget_old_passes() -> None:
    for mark in CACHE.iterdir():
        if mark.stat().st_mtime < time.time() - CACHE_SECONDS:
            mark.unlink(missing_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT], help="check only these")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    build = args.build.resolve()

    units = list_units(build, [path.resolve() for path in args.paths])
    if not units:
        parser.error("the build has no such sources")
    CACHE.mkdir(parents=True, exist_ok=True)
    changed = []
    for unit in units:
        if unit.mark and unit.mark.exists():
            unit.mark.touch()
        else:
            changed.append(unit)
    with ThreadPoolExecutor(args.jobs) as pool:
        faulty = list(pool.map(functools.partial(check, build), changed)).count(False)
    forget_old_passes()
    print(f"clang-tidy: {len(units)} units, {len(units) - len(changed)} cached, {faulty} faulty")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
