"""Prints kernels.txt for a CANN install: python3 derive_kernels.py INSTALL > kernels.txt

INSTALL is the directory that holds opp/. Only the kernels and ports that onnx_parsers.txt and
mindspore_ops.txt reach are kept.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

Entry = dict[str, dict[str, str]]

HEADER = """\
# Which dtypes, shapes and formats each kernel takes. Written by derive_kernels.py; see README.md.
#
# kernel  stores  flags  port=dtypes...
#
# An AI Core store is named after its SoC family; there, the n-th dtypes of all ports belong
# together. In the stores cpu, tf and host every port is a set. A port not shown is unrestricted."""

CORE_STORES = ("310", "310p", "310b", "910b")
CPU_STORES = {
    "cpu": "aicpu_kernel/config/aicpu_kernel.json",
    "tf": "tf_kernel/config/tf_kernel.json",
    "host": "aicpu_kernel/config/host_cpu_kernel.json",
}
FLAGS = {
    "dynamicShapeSupport": "dynamic",
    "needCheckSupport": "checked",
    "dynamicFormat": "selector",
    "heavyOp": "heavy",
}
PATTERNS = {"formatAgnostic": "agnostic", "broadcast": "broadcast", "reduce": "reduce"}
FORMATS = {
    "ND": "plain",
    "NCHW": "plain",
    "NHWC": "plain",
    "NCDHW": "plain",
    "NDHWC": "plain",
    "NC1HWC0": "5d",
    "NDC1HWC0": "6d",
    "FRACTAL_NZ": "nz",
}
DTYPES = {
    "float": "f32",
    "float32": "f32",
    "float16": "f16",
    "double": "f64",
    "float64": "f64",
    "bfloat16": "bf16",
    "bf16": "bf16",
    "bool": "bool",
    "string": "str",
    "complex64": "c64",
    "complex128": "c128",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
}


def reachable_ports(folder: Path) -> dict[str, set[str]]:
    """Maps each kernel to the ports that matter: input numbers, and "out"."""
    ports: dict[str, set[str]] = defaultdict(set)
    rows = [
        line.partition("#")[0].split()[first_kernel:]
        for name, first_kernel in (("onnx_parsers.txt", 2), ("mindspore_ops.txt", 1))
        for line in (folder / name).read_text().splitlines()
    ]
    for row in rows:
        for word in row:
            if match := re.fullmatch(r"([A-Z]\w*)\??(?::([-oi\d,]+))?(>?)", word):
                name, inputs, output = match.groups()
                sources = (inputs or "0").split(",")
                ports[name] |= {str(i) for i, source in enumerate(sources) if source != "-"}
                ports[name] |= {"out"} if output else set()
                ports[name + "D"].add("0")
    return ports


def section(entry: Entry, port: str) -> dict[str, str]:
    name = "output0" if port == "out" else f"input{port}"
    return entry.get(name) or entry.get(f"dynamic_{name}", {})


def dtypes(text: str) -> list[str | None]:
    names = (word.strip().lower().removeprefix("dt_") for word in text.split(","))
    return [DTYPES.get(name) for name in names]


def core_flags(entry: Entry) -> list[str]:
    def flag(name: str) -> str:
        return entry.get(name, {}).get("flag", "").lower()

    flags = [ours for theirs, ours in FLAGS.items() if flag(theirs) == "true"]
    flags += {"true": ["lower"], "false": ["keep"]}.get(flag("precision_reduce"), [])
    if pattern := PATTERNS.get(entry.get("op", {}).get("pattern", "")):
        flags.append(pattern)
    output = section(entry, "out")
    listed = output.get("format") or output.get("unknownshape_format", "")
    return flags + sorted({FORMATS[f] for f in listed.replace(" ", "").split(",") if f in FORMATS})


def describe(entry: Entry, ports: set[str], core: bool) -> str:
    key = "dtype" if core else "type"
    lists = {p: dtypes(section(entry, p)[key]) for p in sorted(ports) if section(entry, p).get(key)}
    if core:
        columns = sorted({c for c in zip(*lists.values(), strict=True) if all(c)}, key=str)
        kept = {port: [str(column[i]) for column in columns] for i, port in enumerate(lists)}
    else:
        kept = {port: sorted({d for d in listed if d}) for port, listed in lists.items()}
    flags = ",".join(core_flags(entry) if core else []) or "-"
    return " ".join([flags, *(f"{port}={','.join(d) or 'none'}" for port, d in kept.items())])


def read_stores(opp: Path) -> dict[str, dict[str, Entry]]:
    root = opp / "built-in/op_impl"
    stores: dict[str, dict[str, Entry]] = {}
    for soc in CORE_STORES:
        files = sorted((root / f"ai_core/tbe/config/ascend{soc}").glob("aic-*-ops-info*.json"))
        if not files:
            raise SystemExit(f"{root} has no AI Core store for ascend{soc}")
        stores[soc] = {k: v for f in files for k, v in json.loads(f.read_bytes()).items()}
    for name, path in CPU_STORES.items():
        stores[name] = json.loads((root / "aicpu" / path).read_bytes())
    return stores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("install", type=Path)
    opp = parser.parse_args().install / "opp"
    version = re.search(r"^version_dir=(\S+)", (opp / "version.info").read_text(), re.MULTILINE)
    if not version:
        raise SystemExit(f"{opp / 'version.info'} names no version")
    stores = read_stores(opp)

    print(f"{HEADER}\n\nversion {version[1]}\n")
    reached = reachable_ports(Path(__file__).parent)
    for kernel, ports in sorted(reached.items()):
        alike: dict[str, list[str]] = defaultdict(list)
        for name, store in stores.items():
            if kernel in store:
                alike[describe(store[kernel], ports, name in CORE_STORES)].append(name)
        for facts, names in alike.items():
            print(kernel, ",".join(names), facts)


if __name__ == "__main__":
    main()
