"""Writes the files of CANN's Graph Engine. Protobuf's own library does the encoding."""

import json
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx.helper
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from support import Run, run

CORE, CPU, LOCAL = "AIcoreEngine", "aicpu_ascend_kernel", "DNN_VM_GE_LOCAL_OP_STORE"
DTYPES = {"UNDEFINED": 0, "FLOAT": 1, "FLOAT16": 2, "UINT8": 4, "INT32": 7, "INT64": 8}

# A star marks a repeated field. A map is a list of entries on the wire and in text.
SCHEMA = {
    "Model": "name 1 string, version 2 int64, graph 7 *Graph, attr 11 *Entry",
    "Graph": "name 1 string, output 5 *string, op 6 *Op",
    "Op": "name 1 string, type 2 string, input 5 *string, attr 10 *Entry, "
    "input_desc 33 *Port, output_desc 34 *Port, subgraph_name 35 *string",
    "Port": "dtype 2 DataType, shape 3 Shape, layout 4 string, attr 5 *Entry, size 10 int64",
    "Shape": "dim 1 *int64",
    "Entry": "key 1 string, value 2 Value",
    "Value": "list 1 List, s 2 bytes, i 3 int64, bt 7 bytes, list_list_int 14 Rows",
    "List": "s 2 *bytes, i 3 *int64, b 5 *bool",
    "Rows": "list_list_i 1 *Row",
    "Row": "list_i 1 *int64",
}


def model_class() -> Any:
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="ge.proto", syntax="proto3")
    dtypes = file.enum_type.add(name="DataType")
    for name, number in DTYPES.items():
        dtypes.value.add(name=f"DT_{name}", number=number)
    for message_name, fields in SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for name, number, kind in map(str.split, fields.split(",")):
            label = kinds.LABEL_REPEATED if "*" in kind else kinds.LABEL_OPTIONAL
            field = message.field.add(name=name, number=int(number), label=label)
            kind = kind.lstrip("*")
            if kind.islower():
                field.type = getattr(kinds, f"TYPE_{kind.upper()}")
            else:
                field.type_name = kind
        if message_name == "Value":
            message.oneof_decl.add(name="value")
            for field in message.field:
                field.oneof_index = 0
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


ModelDef = model_class()


def value(item: Any) -> dict[str, Any]:
    if isinstance(item, str):
        return {"s": item.encode()}
    if not isinstance(item, list):
        return {"bt" if isinstance(item, bytes) else "i": item}
    first = item[0] if item else 0
    if isinstance(first, list):
        return {"list_list_int": {"list_list_i": [{"list_i": row} for row in item]}}
    if isinstance(first, str):
        return {"list": {"s": [text.encode() for text in item]}}
    return {"list": {"b" if isinstance(first, bool) else "i": item}}


def entries(attributes: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": value(item)} for key, item in attributes.items()]


def port(dims: list[int], dtype: str = "FLOAT", layout: str = "NCHW", **attributes: Any) -> Any:
    attributes = {"origin_format": layout, "origin_shape": dims, **attributes}
    fields = {"dtype": DTYPES[dtype], "shape": {"dim": dims}, "layout": layout}
    return {**fields, "attr": entries(attributes), "size": 12345}


def op(
    name: str,
    kind: str,
    library: str | None = CORE,
    inputs: Sequence[tuple[str, Any]] = (),
    outputs: Sequence[Any] = (),
    subgraphs: Sequence[str] = (),
    **attributes: Any,
) -> Any:
    if library:
        attributes["_ge_attr_op_kernel_lib_name"] = library
    return {
        "name": name,
        "type": kind,
        "input": [edge for edge, _ in inputs],
        "input_desc": [desc for _, desc in inputs if desc],
        "output_desc": outputs,
        "subgraph_name": subgraphs,
        "attr": entries(attributes),
    }


def model(graphs: Mapping[str, Sequence[Any]], **attributes: Any) -> Any:
    listed = [{"name": name, "op": ops} for name, ops in graphs.items()]
    return ModelDef(name="net", version=1, graph=listed, attr=entries(attributes))


def compressed(plain: Any) -> Any:
    """The same model with the attributes of its ops and ports as indices into tables."""
    result = ModelDef.FromString(plain.SerializeToString())
    # So many that the names in use need two digits.
    names = dict.fromkeys((f"unused{i}" for i in range(130)), False)
    values = ["unused"]
    ops = [each for graph in result.graph for each in graph.op]
    for owner in ops + [desc for each in ops for desc in [*each.input_desc, *each.output_desc]]:
        for entry in owner.attr:
            single = entry.value.WhichOneof("value") == "s"
            strings = [entry.value.s] if single else list(entry.value.list.s)
            names.setdefault(entry.key, bool(strings))
            high, low = divmod(list(names).index(entry.key), 127)
            entry.key = "\0" + chr(low + 1) + chr(high + 1)
            indices = range(len(values), len(values) + len(strings))
            values += [text.decode() for text in strings]
            if single:
                entry.value.i = indices[0]
            elif strings:
                entry.value.list.ClearField("s")
                entry.value.list.i.extend(indices)
    tables = {
        "om_compress_version": 1,
        "attr_name_enum": list(names),
        "attr_value_enum": values,
        "attrs_use_string_value": list(names.values()),
    }
    result.MergeFrom(ModelDef(attr=entries(tables)))
    return result


def om(*models: Any, wide: bool = True) -> bytes:
    payload = b""
    for each in models:
        partitions = [(8, b"io info"), (0, each.SerializeToString()), (1, b"\xff" * 100)]
        payload += struct.pack("<I4x" if wide else "<I", len(partitions))
        offset = 0
        for kind, data in partitions:
            payload += struct.pack("<I4xQQ" if wide else "<III", kind, offset, len(data))
            offset += len(data)
        payload += b"".join(data for _, data in partitions)
    header = bytearray(256)
    is_new = wide or len(models) > 1
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, 0x20000000 if is_new else 0x10000000)
    struct.pack_into("<Q" if wide else "<I", header, 184 if wide else 76, len(payload))
    header[156:160] = struct.pack("<I", len(models)) if is_new else b"1.75"
    return bytes(header) + payload


def proto_dump(plain: Any, **options: Any) -> bytes:
    return text_format.MessageToString(plain, **options).encode()


def python_value(item: Any) -> Any:
    kind = item.WhichOneof("value")
    if kind == "list":
        return [*item.list.s, *item.list.i]
    return [] if kind == "list_list_int" else getattr(item, kind)


def onnx_dump(plain: Any, *, as_json: bool = False) -> bytes:
    """`as_json` describes each port as GE does for an op that has many."""
    dtypes = {number: f"DT_{name}" for name, number in DTYPES.items()}

    def node(source: Any) -> onnx.NodeProto:
        facts = {entry.key: python_value(entry.value) for entry in source.attr}
        for side in ("input_desc", "output_desc"):
            for i, desc in enumerate(getattr(source, side)):
                more = {entry.key: python_value(entry.value) for entry in desc.attr}
                known = {
                    "dtype": dtypes[desc.dtype],
                    "layout": desc.layout,
                    "shape": list(desc.shape.dim),
                    "origin_layout": more["origin_format"].decode(),
                    "origin_shape": more["origin_shape"],
                }
                if as_json:
                    facts[f"{side}_{i}"] = json.dumps({**known, "range": [[1, 2]]})
                else:
                    facts |= {f"{side}_{key}:{i}": item for key, item in known.items()}
        facts = {key: item for key, item in facts.items() if item != []}
        result = onnx.helper.make_node(f"ge:{source.type}", source.input, [], source.name, **facts)
        for attribute in result.attribute:
            if attribute.i == 0:
                attribute.ClearField("i")
        return result

    main, *rest = (onnx.GraphProto(name=g.name, node=map(node, g.op)) for g in plain.graph)
    main.node.extend(onnx.helper.make_node("subgraph", [], [], g.name, graph=g) for g in rest)
    return proto_dump(onnx.ModelProto(ir_version=4, producer_name="GE", graph=main))


def inspect(folder: Path, content: bytes | str, *flags: object, status: int = 0) -> Run:
    """Runs `inspect --json` on a file whose name tells nothing, and the text views beside it."""
    path = folder / "file"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    run("inspect", path, "--verbose", *flags, status=status)
    return run("inspect", path, "--json", *flags, status=status)
