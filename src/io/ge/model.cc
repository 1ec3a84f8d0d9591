#include "io/ge/model.h"

#include <algorithm>
#include <array>
#include <utility>

namespace shapewright::ge_ir {
namespace {

struct TypeRow {
  std::int64_t number;
  std::string_view name;
  DType dtype;
};

constexpr auto kTypes = std::to_array<TypeRow>({
    {1, "FLOAT", DType::kFloat32},
    {2, "FLOAT16", DType::kFloat16},
    {3, "INT8", DType::kInt8},
    {4, "UINT8", DType::kUint8},
    {5, "INT16", DType::kInt16},
    {6, "UINT16", DType::kUint16},
    {7, "INT32", DType::kInt32},
    {8, "INT64", DType::kInt64},
    {9, "UINT32", DType::kUint32},
    {10, "UINT64", DType::kUint64},
    {11, "BOOL", DType::kBool},
    {12, "DOUBLE", DType::kFloat64},
    {13, "STRING", DType::kString},
    {16, "COMPLEX64", DType::kComplex64},
    {17, "COMPLEX128", DType::kComplex128},
    {27, "BF16", DType::kBfloat16},
    {27, "BFLOAT16", DType::kBfloat16},
    {28, "INT4", DType::kInt4},
    {30, "INT2", DType::kInt2},
    {31, "UINT2", DType::kUint2},
    {34, "FLOAT8_E5M2", DType::kFloat8E5M2},
    {35, "FLOAT8_E4M3FN", DType::kFloat8E4M3Fn},
    {36, "FLOAT8_E8M0", DType::kFloat8E8M0Fnu},
    {39, "FLOAT4_E2M1", DType::kFloat4E2M1Fn},
});

constexpr auto kKept = std::to_array<std::string_view>({
    "_batch_label",
    "_datadump_original_op_names",
    "_dynamic_output_dims",
    "_ge_attr_op_kernel_lib_name",
    "_lxfusion_engine_name",
    "_mbatch_origin_input_dims",
    "atc_cmdline",
    "atc_version",
    "attr_model_out_nodes_name",
    "attr_name_enum",
    "attr_value_enum",
    "attrs_use_string_value",
    "imply_type",
    "index",
    "mbatch_dynamic_type",
    "memory_size",
    "original_type",
    "soc_version",
    "user_designate_shape_order",
    "weight_size",
});

}  // namespace

const Attribute* Attributes::find(std::string_view name) const {
  const auto found = std::ranges::find(all, name, &Attribute::name);
  return found == all.end() ? nullptr : &*found;
}

std::string_view Attributes::string(std::string_view name) const {
  const Attribute* found = find(name);
  if (found == nullptr || found->strings.empty()) return {};
  return found->strings[0];
}

std::optional<std::int64_t> Attributes::integer(std::string_view name) const {
  const Attribute* found = find(name);
  if (found == nullptr || found->ints.empty()) return std::nullopt;
  return found->ints[0];
}

bool is_kept(std::string_view attribute) {
  return attribute.starts_with("_pred_value_") || std::ranges::count(kKept, attribute) > 0;
}

DType dtype_of(std::int64_t number) {
  const auto* found = std::ranges::find(kTypes, number, &TypeRow::number);
  return found == kTypes.end() ? DType::kUnknown : found->dtype;
}

DType dtype_named(std::string_view name) {
  if (name.starts_with("DT_")) name.remove_prefix(3);
  const auto* found = std::ranges::find(kTypes, name, &TypeRow::name);
  return found == kTypes.end() ? DType::kUnknown : found->dtype;
}

void add_op(Graph& graph, Op op, Allowance& allowance) {
  allowance.spend(sizeof(Op) + graph.name.size());
  std::erase_if(op.edges, [](const std::string& edge) { return edge.ends_with(":-1"); });
  if (op.type != "NetOutput" && op.inputs.size() > 1) {
    allowance.refund((op.inputs.size() - 1) * sizeof(Port));
    op.inputs.resize(1);
    op.inputs.shrink_to_fit();
  }
  graph.ops.push_back(std::move(op));
}

}  // namespace shapewright::ge_ir
