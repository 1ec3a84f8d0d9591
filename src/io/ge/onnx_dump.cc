// GE's dump for viewers: an ONNX ModelProto in text, with the facts of each port as attributes.

#include <utility>

#include "base/text.h"
#include "io/ge/reader.h"
#include "io/ge/text_fields.h"

namespace shapewright::ge_ir {
namespace {

constexpr std::string_view kInputPrefix = "input_desc_";
constexpr std::string_view kOutputPrefix = "output_desc_";
constexpr int kMostNesting = 32;

bool is_port_fact(std::string_view fact) {
  if (fact.starts_with("origin_")) fact.remove_prefix(7);
  return fact == "dtype" || fact == "shape" || fact == "layout";
}

void set_fact(std::string_view fact, const Attribute& value, Port& port) {
  if (fact == "shape") port.dims = value.ints;
  if (fact == "origin_shape") port.origin_dims = value.ints;
  if (value.strings.empty()) return;
  const std::string& text = value.strings[0];
  if (fact == "dtype") port.dtype = dtype_named(text);
  if (fact == "origin_dtype") port.origin_dtype = dtype_named(text);
  if (fact == "layout") port.format = text;
  if (fact == "origin_layout") port.origin_format = text;
}

// An op with many ports has one JSON object for each. One that does not parse leaves it unknown.
Port port_from_json(std::string_view json) {
  Port port;
  TextCursor cursor(json);
  try {
    for (TextFields fields = TextFields(cursor).message(); fields.next();) {
      const std::string_view fact = fields.name();
      if (fact == "shape") {
        port.dims.push_back(fields.integer());
      } else if (fact == "origin_shape") {
        if (!port.origin_dims) port.origin_dims.emplace();
        port.origin_dims->push_back(fields.integer());
      } else if (is_port_fact(fact)) {
        set_fact(fact, {.strings = {fields.string()}}, port);
      }
    }
  } catch (const SyntaxError&) {
    return {};
  }
  return port;
}

/// "input_desc_shape:2", or "input_desc_2" for the JSON.
struct PortAttribute {
  bool is_input = false;
  std::string_view fact;
  std::size_t index = 0;
};

std::optional<PortAttribute> port_attribute(std::string_view name) {
  const bool is_input = name.starts_with(kInputPrefix);
  if (!is_input && !name.starts_with(kOutputPrefix)) return std::nullopt;
  name.remove_prefix(is_input ? kInputPrefix.size() : kOutputPrefix.size());
  const std::size_t colon = name.rfind(':');
  const std::string_view fact = name.substr(0, colon == std::string_view::npos ? 0 : colon);
  if (!fact.empty() && !is_port_fact(fact)) return std::nullopt;
  const std::int64_t index = parse_integer(name.substr(colon + 1)).value_or(-1);
  if (index < 0 || index > INT32_MAX) return std::nullopt;
  return PortAttribute{is_input, fact, static_cast<std::size_t>(index)};
}

class DumpWalk {
 public:
  explicit DumpWalk(const Source& source) : allowance_(source) {}

  Model model(TextFields fields) {
    while (fields.next()) {
      if (fields.name() == "graph") graph(fields.message(), 0);
    }
    return std::move(model_);
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): kMostNesting bounds it.
  void graph(TextFields fields, int depth) {
    allowance_.spend(sizeof(Graph));
    const std::size_t index = model_.graphs.size();
    model_.graphs.emplace_back();
    while (fields.next()) {
      if (fields.name() == "name") model_.graphs[index].name = fields.string();
      if (fields.name() != "node") continue;
      Op op = node(fields.message(), depth);
      if (op.type == "subgraph") continue;
      if (op.type.starts_with("ge:")) op.type.erase(0, 3);
      add_op(model_.graphs[index], std::move(op), allowance_);
    }
  }

  Op node(TextFields fields, int depth) {
    Op op;
    while (fields.next()) {
      const std::string_view field = fields.name();
      if (field == "attribute") {
        attribute(fields.message(), op, depth);
      } else if (field == "name") {
        op.name = fields.string();
      } else if (field == "op_type") {
        op.type = fields.string();
      } else if (field == "input") {
        allowance_.spend(sizeof(std::string));
        op.edges.push_back(fields.string());
      }
    }
    return op;
  }

  void attribute(TextFields fields, Op& op, int depth) {
    Attribute value;
    std::optional<PortAttribute> port;
    bool is_wanted = false;
    while (fields.next()) {
      const std::string_view field = fields.name();
      if (field == "name") {
        value.name = fields.string();
        port = port_attribute(value.name);
        is_wanted = port || is_kept(value.name);
      } else if (field == "g" && depth < kMostNesting) {
        graph(fields.message(), depth + 1);
      } else if (!is_wanted) {
        continue;
      } else if (field == "i" || field == "ints") {
        allowance_.spend(sizeof(std::int64_t));
        value.ints.push_back(fields.integer());
      } else if (field == "s" || field == "strings") {
        allowance_.spend(sizeof(std::string));
        value.strings.push_back(fields.string());
      } else if (field == "type" && fields.string() == "INT" && value.ints.empty()) {
        value.ints.push_back(0);  // A zero is left out.
      }
    }
    if (port) {
      describe(*port, value, port->is_input ? op.inputs : op.outputs);
    } else if (is_wanted) {
      op.attributes.all.push_back(std::move(value));
    }
  }
  // NOLINTEND(misc-no-recursion)

  void describe(const PortAttribute& which, const Attribute& value, std::vector<Port>& ports) {
    if (which.index >= ports.size()) {
      allowance_.spend((which.index + 1 - ports.size()) * sizeof(Port));
      ports.resize(which.index + 1);
    }
    if (!which.fact.empty()) {
      set_fact(which.fact, value, ports[which.index]);
    } else if (!value.strings.empty()) {
      ports[which.index] = port_from_json(value.strings[0]);
    }
  }

  Allowance allowance_;
  Model model_;
};

}  // namespace

bool is_onnx_dump(std::string_view text) {
  TextCursor cursor(text);
  try {
    for (TextFields fields(cursor); fields.next();) {
      if (fields.name() == "producer_name") return fields.string() == "GE";
      if (fields.name() != "ir_version") break;
    }
  } catch (const SyntaxError&) {
    return false;
  }
  return false;
}

Model read_onnx_dump(Source& source) {
  TextCursor cursor(source.text(), &source);
  try {
    return DumpWalk(source).model(TextFields(cursor));
  } catch (const SyntaxError& error) {
    refuse(source, error, "a GE dump");
  }
}

}  // namespace shapewright::ge_ir
