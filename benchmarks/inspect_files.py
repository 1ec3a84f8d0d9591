"""Measures `inspect` on large files of each kind. Prints Markdown; exits 1 if a target is missed.

The files are generated. Real GE dumps given as arguments are measured too, with their graphs
repeated to the same size.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from measure import ROOT, Target, report, row, table

MB = 10**6
OM_OPS = 20_000
STAMP = "2025-11-15-10:47:10.434.860"


def field(number: int, payload: bytes) -> bytes:
    head = bytearray()
    for rest in (number << 3 | 2, len(payload)):
        while rest > 127:
            head.append(rest & 127 | 128)
            rest >>= 7
        head.append(rest)
    return bytes(head) + payload


def binary_op(index: int) -> bytes:
    def entry(key: str, value: bytes) -> bytes:
        return field(1, key.encode()) + field(2, field(2, value))

    port = b"\x10\2" + field(3, field(1, bytes([1, 4, 56, 56, 16]))) + field(4, b"NC1HWC0")
    port += field(5, entry("origin_format", b"NCHW"))
    state = b"".join(field(10, entry(f"_state_{i}", b"x" * 60)) for i in range(50))
    engine = field(10, entry("_ge_attr_op_kernel_lib_name", b"AIcoreEngine"))
    names = field(1, b"/layer/Conv_%d" % index) + field(2, b"Conv2D")
    return field(6, names + state + engine + field(33, port) * 3 + field(34, port))


def write_om(path: Path) -> None:
    definition = field(1, b"net") + field(7, b"".join(map(binary_op, range(OM_OPS))))
    block = os.urandom(MB)
    blocks = 1000 - len(definition) // MB
    partitions = struct.pack("<I4x", 2) + struct.pack("<I4xQQ", 0, 0, len(definition))
    partitions += struct.pack("<I4xQQ", 1, len(definition), blocks * MB)
    header = bytearray(256)
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, 0x20000000)
    struct.pack_into("<Q", header, 184, len(partitions) + len(definition) + blocks * MB)
    with path.open("wb") as file:
        file.write(header + partitions + definition)
        file.writelines([block] * blocks)


def proto_op(index: int) -> str:
    def entry(key: str, value: str) -> str:
        return (
            f'    attr {{\n      key: "{key}"\n      value {{\n        {value}\n      }}\n    }}\n'
        )

    state = "".join(entry(f"_state_{i}", f"i: {i}") for i in range(30))
    shape = "      shape {\n" + "        dim: 56\n" * 4 + "      }\n"
    port = f'_desc {{\n      dtype: DT_FLOAT\n{shape}      layout: "NCHW"\n{state}    }}\n'
    engine = entry("_ge_attr_op_kernel_lib_name", 's: "AIcoreEngine"')
    head = f'  op {{\n    name: "Conv_{index}"\n    type: "Conv2D"\n'
    return f"{head}{state * 2}{engine}    input{port}    output{port}  }}\n"


def onnx_op(index: int) -> str:
    names = [f"input_desc_{k}:{i}" for k in ("size", "shape", "data_offset") for i in range(3)]
    facts = "".join(
        f'    attribute {{\n      name: "{name}"\n      ints: 56\n      type: INTS\n    }}\n'
        for name in names + [f"_state_{i}" for i in range(100)]
    )
    return f'  node {{\n    name: "Conv_{index}"\n    op_type: "ge:Conv2D"\n{facts}  }}\n'


def mindspore_op(index: int) -> str:
    tensor = "<Tensor[Float32], (1, 64, 56, 56)>"
    attributes = ", ".join(f"attribute_{i}: I64(1)" for i in range(16))
    trace = "      # In file /site-packages/mindspore/nn/layer/conv.py:361/ y = self.conv(x)/\n"
    return (
        f"  %{index}(y) = Conv2D(%{index - 1}) primitive_attrs: {{{attributes}}}\n"
        f"      : ({tensor}) -> ({tensor})\n"
        f"      # Fullname with scope: (Default/Conv2D-op{index})\n{trace * 12}"
    )


def debug_lines(index: int) -> str:
    line = f"[INFO] GE(12,atc.bin):{STAMP} [graph_manager.cc:412]12 Run:node Conv_{index} is done\n"
    missed = "does not hit the high-priority operator information library"
    return line * 1000 + f"W11001: Op [Mod_{index}] {missed}\n"


def plain_lines(index: int) -> str:
    return f"{STAMP} worker: request {index} took 12.5 ms, shape (1, 3, 224, 224)\n" * 1000


def profile_rows(index: int) -> str:
    shapes = '"""1,4,56,56,16;36,4,16,16""",FLOAT16;FLOAT16'
    return f"0,Conv_{index % 500},Conv2D,AI_CORE,12.5,{shapes}{',0.125' * 30}\n" * 100


PROFILE_HEADER = "Device_id,Op Name,OP Type,Task Type,Task Duration(us),Input Shapes,"
PROFILE_HEADER += "Input Data Types" + "".join(f",counter_{i}" for i in range(30)) + "\n"

# Each is a head, a piece that is repeated, and a tail.
Text = tuple[str, Callable[[int], str], str]
TEXTS: dict[str, Text] = {
    "ge_proto dump": ("graph {\n", proto_op, "}\n"),
    "ge_onnx dump": ('ir_version: 4\nproducer_name: "GE"\ngraph {\n', onnx_op, "}\n"),
    "MindSpore dump": ("# IR entry: @g\nsubgraph @g() {\n", mindspore_op, "  Return(%0)\n}\n"),
    "ATC debug log": ("ATC start working now\n", debug_lines, "ATC run success\n"),
    "Application log": ("ATC start working now\n", plain_lines, "ATC run success\n"),
    "op_summary": (PROFILE_HEADER, profile_rows, ""),
}


def write_text(path: Path, text: Text, size: int) -> None:
    head, piece, tail = text
    with path.open("w") as file:
        written, index = file.write(head), 0
        while written < size:
            written += file.write(piece(index))
            index += 1
        file.write(tail)


# A child's peak memory starts from its parent's, so a fresh, small process does the measuring.
MEASURE = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], {}, file_actions=quiet), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)
"""


def measure(binary: Path, label: str, path: Path) -> tuple[float, float]:
    """Gives MB a second of processor time, and the peak resident MB."""
    command = [sys.executable, "-S", "-c", MEASURE, str(binary), "inspect", str(path), "--json"]
    runs = [tuple(map(float, subprocess.check_output(command).split())) for _ in range(3)]
    seconds, peak = min(run[0] for run in runs), max(run[1] for run in runs) * 1024 / MB
    size = path.stat().st_size / MB
    row(label, f"{size:,.0f}", f"{seconds:.2f}", f"{size / seconds:,.0f}", f"{peak:.0f}")
    return size / seconds, peak


def repeated(dumps: Iterable[Path]) -> dict[str, Text]:
    def text(content: str) -> Text:
        return "", lambda _: content, ""

    return {f"{dump.name}, repeated": text(dump.read_text()) for dump in dumps}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dumps", nargs="*", type=Path, help="real ge_proto_*.txt files")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--megabytes", type=int, default=200, help="of each text file")
    args = parser.parse_args()
    binary = args.build / "bin" / "shapewright"

    table("inspect", "File", "MB", "Seconds", "MB/s", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "file"
        write_om(path)
        _, peak = measure(binary, f".om with {OM_OPS:,} ops", path)
        targets = [Target("Peak MB for a 1 GB .om", peak, 100)]
        for label, text in (TEXTS | repeated(args.dumps)).items():
            write_text(path, text, args.megabytes * MB)
            speed, _ = measure(binary, label, path)
            targets.append(Target(f"MB/s, {label}", speed, 100, is_floor=True))
    return report(targets)


if __name__ == "__main__":
    sys.exit(main())
