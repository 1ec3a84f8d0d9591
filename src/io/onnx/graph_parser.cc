#include "io/onnx/graph_parser.h"

#include <array>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "graph/invalid_model.h"
#include "graph/nesting.h"
#include "io/onnx/limits.h"
#include "io/onnx/type_parser.h"
#include "io/onnx/wire.h"

namespace shapewright::onnx {
namespace {

using Kind = Attribute::Kind;

// A fault in a tensor that a node holds. Such a tensor seldom has a name, so the node gives its
// own.
class InvalidAttribute : public InvalidModel {
 public:
  using InvalidModel::InvalidModel;
};

Kind kind_from_onnx(std::int64_t type) {
  constexpr auto kKinds =
      std::to_array({Kind::kOther, Kind::kFloat, Kind::kInt, Kind::kString, Kind::kTensor,
                     Kind::kGraph, Kind::kFloats, Kind::kInts, Kind::kStrings, Kind::kOther,
                     Kind::kOther, Kind::kTensor, Kind::kOther, Kind::kType});
  return type >= 0 && type < std::ssize(kKinds) ? kKinds[static_cast<std::size_t>(type)]
                                                : Kind::kOther;
}

// Afterwards each pointer is set exactly when the kind calls for it.
void settle_kind(Attribute& attribute, std::int64_t declared_type) {
  Kind& kind = attribute.kind;
  // The first IR version had no type field: the kind stays that of the value found.
  if (declared_type != 0) kind = kind_from_onnx(declared_type);
  const auto settle = [&](Kind owner, auto& pointer) {
    if (kind != owner) pointer = nullptr;
    if (kind == owner && !pointer) kind = Kind::kOther;
  };
  settle(Kind::kTensor, attribute.tensor);
  settle(Kind::kGraph, attribute.graph);
  settle(Kind::kType, attribute.type);
}

std::shared_ptr<const Constant> parse_tensor_attribute(TensorParser& parser, const Fields& field) {
  try {
    const bool is_dense = field.tag() == attribute_proto::kTensor;
    NamedConstant tensor =
        is_dense ? parser.parse(field.bytes()) : parser.parse_sparse(field.bytes());
    return std::make_shared<const Constant>(std::move(tensor.constant));
  } catch (const InvalidModel& error) {
    throw InvalidAttribute(error.what());
  }
}

void check_node_count(std::size_t count) {
  if (count > kMostNodes)
    throw InvalidModel(fmt::format("it has over {} nodes, the limit", kMostNodes));
}

}  // namespace

GraphParser::GraphParser(Module& module, Arena& arena, PageTrail& trail)
    : arena_(&arena),
      trail_(&trail),
      tensors_(module, arena, trail),
      values_(arena),
      words_(arena) {}

void GraphParser::parse_graph(std::string_view message, int depth, Graph& graph) {
  check_depth(depth);
  if (graph.nodes.empty()) reserve_nodes(message, graph);
  for (Fields field(message); field.next();) {
    trail_->reach(field.position());
    switch (field.tag()) {
      case graph_proto::kNode:
        parse_node(field.bytes(), depth, graph.nodes.emplace_back());
        break;
      case graph_proto::kInitializer:
        graph.initializers.push_back(to_initializer(tensors_.parse(field.bytes())));
        break;
      case graph_proto::kSparseInitializer:
        graph.initializers.push_back(to_initializer(tensors_.parse_sparse(field.bytes())));
        break;
      case graph_proto::kInput:
        graph.inputs.push_back(parse_declaration(field.bytes(), depth));
        break;
      case graph_proto::kOutput:
        graph.outputs.push_back(parse_declaration(field.bytes(), depth));
        break;
      case graph_proto::kValueInfo:
        graph.claims.push_back(parse_declaration(field.bytes(), depth));
        break;
      default:
        break;
    }
  }
}

Function GraphParser::parse_function(std::string_view message) {
  Function function;
  Graph& body = function.body;
  in_function_ = true;
  for (Fields field(message); field.next();) {
    trail_->reach(field.position());
    switch (field.tag()) {
      case function_proto::kName:
        function.name = words_.keep(field.bytes());
        break;
      case function_proto::kDomain:
        function.domain = keep_domain(field.bytes());
        break;
      case function_proto::kOverload:
        function.overload = words_.keep(field.bytes());
        break;
      case function_proto::kInput:
        body.inputs.push_back({.value = values_.number(field.bytes())});
        break;
      case function_proto::kOutput:
        body.outputs.push_back({.value = values_.number(field.bytes())});
        break;
      case function_proto::kNode:
        parse_node(field.bytes(), 1, body.nodes.emplace_back());
        break;
      case function_proto::kValueInfo:
        body.claims.push_back(parse_declaration(field.bytes(), 1));
        break;
      case function_proto::kOpsetImport:
        function.opsets.push_back(parse_opset(field.bytes()));
        break;
      case function_proto::kAttributeProto:
        parse_attribute(field.bytes(), 1, function.defaults.emplace_back());
        break;
      default:
        break;
    }
  }
  in_function_ = false;
  return function;
}

OpsetImport GraphParser::parse_opset(std::string_view message) {
  OpsetImport opset;
  for (Fields field(message); field.next();) {
    if (field.tag() == opset_proto::kDomain) opset.domain = keep_domain(field.bytes());
    if (field.tag() == opset_proto::kVersion) opset.version = field.integer();
  }
  return opset;
}

// Writers put the nodes first, so the count stops short of the weights.
void GraphParser::reserve_nodes(std::string_view message, Graph& graph) {
  std::size_t count = 0;
  for (Fields field(message); field.next() && field.tag() == graph_proto::kNode; ++count) {
    trail_->reach(field.position());
    if (field.bytes().empty()) break;
  }
  check_node_count(node_count_ + count);
  graph.nodes.reserve(count);
  values_.reserve(count);
}

void GraphParser::parse_node(std::string_view message, int depth, Node& node) {
  check_node_count(++node_count_);
  inputs_.clear();
  outputs_.clear();
  std::size_t attribute_count = 0;
  std::string_view attributes;
  for (Fields field(message); field.next();) {
    switch (field.tag()) {
      case node_proto::kInput:
        inputs_.push_back(values_.number(field.bytes()));
        break;
      case node_proto::kOutput:
        outputs_.push_back(values_.number(field.bytes()));
        break;
      case node_proto::kName:
        node.name = arena_->copy(field.bytes());
        break;
      case node_proto::kOpType:
        node.op = words_.keep(field.bytes());
        break;
      case node_proto::kDomain:
        node.domain = keep_domain(field.bytes());
        break;
      case node_proto::kOverload:
        node.overload = words_.keep(field.bytes());
        break;
      case node_proto::kAttribute:
        if (attribute_count++ == 0)
          attributes = {field.position(), message.data() + message.size()};
        break;
      default:
        break;
    }
  }
  node.inputs = inputs_;
  node.outputs = outputs_;

  const auto describe = [&] {
    if (!node.name.empty()) return "node " + quote(node.name);
    if (node.outputs.empty()) return std::string("an unnamed node");
    return "the node that makes " + quote(values_[node.outputs[0]]);
  };
  if (node.op.empty()) throw InvalidModel(describe() + " has no op type");
  node.attributes.reserve(attribute_count);
  try {
    for (Fields field(attributes); field.next();) {
      if (field.tag() != node_proto::kAttribute) continue;
      parse_attribute(field.bytes(), depth, node.attributes.emplace_back());
    }
  } catch (const InvalidAttribute& error) {
    throw InvalidModel(fmt::format("in {}, {}", describe(), error.what()));
  }
}

void GraphParser::parse_attribute(std::string_view message, int depth, Attribute& attribute) {
  std::int64_t declared_type = 0;
  for (Fields field(message); field.next();) {
    trail_->reach(field.position());
    switch (field.tag()) {
      case attribute_proto::kName:
        attribute.name = words_.keep(field.bytes());
        break;
      case attribute_proto::kReference:
        attribute.reference = words_.keep(field.bytes());
        break;
      case attribute_proto::kType:
        declared_type = field.integer();
        break;
      case attribute_proto::kInt:
        attribute.kind = Kind::kInt;
        attribute.integer = field.integer();
        break;
      case attribute_proto::kFloat:
        attribute.kind = Kind::kFloat;
        attribute.real = field.real();
        break;
      case attribute_proto::kString:
        attribute.kind = Kind::kString;
        attribute.string = keep_string(field.bytes());
        break;
      case attribute_proto::kInts:
        attribute.kind = Kind::kInts;
        attribute.ints.reserve(4);
        field.append_to(attribute.ints);
        break;
      case attribute_proto::kFloats:
        attribute.kind = Kind::kFloats;
        field.append_to(attribute.floats);
        break;
      case attribute_proto::kStrings:
        attribute.kind = Kind::kStrings;
        attribute.strings.push_back(keep_string(field.bytes()));
        break;
      case attribute_proto::kTensor:
      case attribute_proto::kSparseTensor:
        attribute.kind = Kind::kTensor;
        attribute.tensor = parse_tensor_attribute(tensors_, field);
        break;
      case attribute_proto::kGraph:
        attribute.kind = Kind::kGraph;
        if (!attribute.graph) attribute.graph = std::make_shared<Graph>();
        parse_graph(field.bytes(), depth + 1, *attribute.graph);
        break;
      case attribute_proto::kTypeProto:
        attribute.kind = Kind::kType;
        attribute.type = std::make_shared<DeclaredType>(parse_type(field.bytes(), depth, words_));
        break;
      default:
        break;
    }
  }
  settle_kind(attribute, declared_type);
  if (!attribute.reference.empty() && !in_function_) {
    throw InvalidAttribute(fmt::format("attribute {} refers to {} outside any function",
                                       quote(attribute.name), quote(attribute.reference)));
  }
}

Declaration GraphParser::parse_declaration(std::string_view message, int depth) {
  Declaration declaration;
  std::string_view name;
  for (Fields field(message); field.next();) {
    if (field.tag() == value_info_proto::kName) {
      name = field.bytes();
      declaration.value = values_.number(name);
    }
    if (field.tag() != value_info_proto::kType) continue;
    try {
      declaration.type = parse_type(field.bytes(), depth, words_);
    } catch (const InvalidModel& error) {
      throw InvalidModel(fmt::format("at {}, {}", quote(name), error.what()));
    }
  }
  return declaration;
}

Initializer GraphParser::to_initializer(NamedConstant tensor) {
  return {values_.number(tensor.name), std::move(tensor.constant)};
}

std::string_view GraphParser::keep_domain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : words_.keep(domain);
}

// Some custom operators carry a whole compiled model in a string, which stays in the file.
std::string_view GraphParser::keep_string(std::string_view text) {
  return text.size() <= 256 ? arena_->copy(text) : text;
}

}  // namespace shapewright::onnx
