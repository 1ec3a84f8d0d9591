// The .ir files of MindSpore's save_graphs: a line for each op, with its types on the next lines.

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "inspect/mindspore_types.h"
#include "inspect/readers.h"
#include "inspect/terms.h"

namespace shapewright::inspection {
namespace {

constexpr std::size_t kMostOutputSteps = 100000;

constexpr auto kPlumbing = std::to_array<std::string_view>(
    {"Load", "UpdateState", "Depend", "MakeTuple", "make_tuple", "TupleGetItem", "tuple_getitem",
     "make_list", "MakeList", "Return", "return", "Partial"});

struct Value {
  /// "%3" or "%para1_x".
  std::string_view id;
  std::string_view type;
  std::string_view arguments;
  std::string name;
  ValueTypes in;
  ValueTypes out;
  Engine engine = Engine::kUnknown;
  bool is_backend_cast = false;
};

// The pieces between the commas that no bracket holds, up to the bracket that ends the list.
std::vector<std::string_view> arguments_of(std::string_view text) {
  std::vector<std::string_view> arguments;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size() && depth >= 0; ++i) {
    const char c = text[i];
    depth += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    if (depth < 0 || (depth == 0 && c == ',')) {
      arguments.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  return arguments;
}

// "1" or "I64(1)".
std::optional<std::int64_t> index_in(std::string_view argument) {
  argument.remove_prefix(argument.find('(') + 1);
  return parse_integer(argument.substr(0, argument.find(')')));
}

bool is_set(std::string_view line, std::string_view key,
            std::initializer_list<const char*> values) {
  const std::size_t at = line.find(key);
  return at != kNotFound && std::ranges::any_of(values, [&](const char* value) {
           return line.substr(at + key.size()).starts_with(value);
         });
}

Value parse_op(std::string_view line) {
  Value value;
  if (line.starts_with('%')) {
    value.id = line.substr(0, line.find_first_of("( "));
    line.remove_prefix(line.find(" = ") + 3);
  }
  value.type = line.substr(0, line.find('('));
  value.arguments = line.substr(std::min(value.type.size() + 1, line.size()));
  for (const std::string_view prefix : {"PrimFunc_", "S_Prim_", "S-Prim-"}) {
    if (value.type.starts_with(prefix)) value.type.remove_prefix(prefix.size());
  }
  if (value.type.starts_with("call ") || value.type.find_first_of("%$@") == 0) value.type = "call";
  value.name = value.id.empty() ? value.type : value.id;
  if (std::ranges::count(kPlumbing, value.type) > 0) {
    value.engine = Engine::kFolded;
  } else if (is_set(line, "primitive_target: ", {"CPU", "\"CPU\""})) {
    value.engine = Engine::kHost;
  } else if (contains(line, "cust_aicpu")) {
    value.engine = Engine::kAiCpu;
  }
  value.is_backend_cast =
      value.type == "Cast" && is_set(line, "is_backend_cast: ", {"true", "Bool(1)"});
  return value;
}

// A line under an op: its types, its name, or something of no use here.
void annotate(std::string_view line, Value& value) {
  const std::size_t open = line.find('(');
  if (open == kNotFound || !line.ends_with(')')) return;
  const std::string_view label = trim(line.substr(1, open - 1));
  const std::string_view body = line.substr(open + 1, line.size() - open - 2);
  if (label.ends_with("with scope:") || label.ends_with("with_scope:")) {
    if (contains(body, "/") || contains(body, "-op")) value.name = body;
    return;
  }
  if (line[0] != ':' || !label.empty()) return;
  const std::size_t arrow = body.find(") -> (");
  const std::string_view in = body.substr(0, arrow);
  const std::string_view out = arrow == kNotFound ? "" : body.substr(arrow + 6);
  if (arrow == kNotFound && !body.starts_with('<')) {
    if (contains(body, "-op")) value.name = body;
  } else if (value.in.host.empty() && value.out.host.empty()) {
    value.in.host = in;
    value.out.host = out;
  } else if (is_device_type(out)) {
    value.in.device = in;
    value.out.device = out;
  }
}

StoredTensor first_of(const ValueTypes& types) {
  std::vector<StoredTensor> tensors = tensors_in(types);
  return tensors.empty() ? StoredTensor() : std::move(tensors[0]);
}

class DumpReader {
 public:
  explicit DumpReader(ge_ir::Source& source) : source_(&source), allowance_(source) {}

  InspectResult read() {
    ge_ir::Lines lines(*source_);
    while (const std::optional<std::string_view> line = lines.next()) read_line(trim(*line));
    if (in_graph_ || graphs_ == 0) {
      source_->fail("is a MindSpore graph dump, but truncated: it ends " +
                    std::string(in_graph_ ? "inside a graph" : "before the first graph"));
    }
    result_.build.subgraphs = graphs_ - 1;
    if (returned_) add_outputs(*returned_);
    result_.diagnostics.push_back(
        {"no-engines", Severity::kNote, "",
         "a MindSpore dump records an op's engine only if it is pinned to the CPU or the AI CPU",
         "inspect a GE dump or a profile of the same run for the others"});
    return std::move(result_);
  }

 private:
  void read_line(std::string_view line) {
    if (line.empty()) return;
    if (line.starts_with("subgraph @")) {
      finish_op();
      graph_ = line.substr(10, line.find_first_of("( ", 10) - 10);
      in_graph_ = true;
      is_entry_ = graph_ == result_.name || (graphs_ == 0 && result_.name.empty());
      ++graphs_;
    } else if (!in_graph_) {
      if (graphs_ > 0) return;
      if (line.starts_with("%para")) read_parameter(line);
      if (contains(line, "IR entry") && contains(line, "@"))
        result_.name = line.substr(line.find('@') + 1);
    } else if (line == "}") {
      finish_op();
      in_graph_ = false;
    } else if ((line[0] == '%' && contains(line, " = ")) || line.starts_with("Return(") ||
               line.starts_with("return(")) {
      finish_op();
      op_ = parse_op(line);
    } else if (op_ && (line[0] == ':' || line[0] == '#')) {
      annotate(line, *op_);
    }
  }

  void read_parameter(std::string_view line) {
    allowance_.spend(sizeof(Value) + sizeof(StoredTensor));
    Value value{.id = trim(line.substr(0, std::min(line.find(": "), line.find(" :"))))};
    value.name = value.id.substr(value.id.find('_') + 1);
    std::string_view rest = line.substr(value.id.size());
    value.out.host = rest.substr(0, rest.find('>'));
    rest.remove_prefix(value.out.host.size());
    for (const std::string_view piece : split(rest, ':')) {
      if (is_device_type(piece)) value.out.device = piece;
    }
    const bool is_weight = contains(line, "has_default") || contains(value.out.host, "Ref[") ||
                           is_set(line, "IsWeight:", {"true", " true"});
    if (!is_weight && !contains(value.out.host, "Monad")) {
      result_.inputs.push_back(first_of(value.out));
      result_.inputs.back().name = value.name;
    }
    values_.emplace(value.id, std::move(value));
  }

  void finish_op() {
    if (!op_) return;
    allowance_.spend(sizeof(Value) + sizeof(InspectedOp) + graph_.size());
    InspectedOp op{.name = op_->name, .type = std::string(op_->type), .engine = op_->engine};
    if (!is_entry_) op.subgraph = graph_;
    if (is_inserted(op) || op_->is_backend_cast)
      result_.conversions.push_back({result_.ops.size(), first_of(op_->in), first_of(op_->out)});
    result_.ops.push_back(std::move(op));
    if (is_entry_ && op_->id.empty()) returned_ = op_->arguments;
    if (is_entry_ && !op_->id.empty()) values_.emplace(op_->id, std::move(*op_));
    op_.reset();
  }

  // Follows the returned value through tuples and dependencies to the ops that compute it.
  void add_outputs(std::string_view returned) {
    std::vector<std::string_view> pending = arguments_of(returned);
    for (std::size_t step = 0; !pending.empty(); ++step) {
      if (step + pending.size() + result_.outputs.size() > kMostOutputSteps)
        source_->fail("is a MindSpore graph dump, but damaged: its outputs do not end");
      const std::string_view id = pending.back();
      pending.pop_back();
      const auto found = values_.find(id);
      if (found == values_.end()) {
        result_.outputs.push_back({.name = std::string(id)});
        continue;
      }
      const Value& value = found->second;
      const std::vector<std::string_view> arguments = arguments_of(value.arguments);
      const std::string type = to_lower(value.type);
      if (type.starts_with("make") && value.engine == Engine::kFolded) {
        pending.insert(pending.end(), arguments.rbegin(), arguments.rend());
      } else if ((type == "depend" || type == "load") && !arguments.empty()) {
        pending.push_back(arguments[0]);
      } else if (!type.ends_with("getitem") || !add_item(value, arguments)) {
        add_tensors(value);
      }
    }
  }

  // An item has no kernel, so its storage format is on the op that makes the tuple.
  bool add_item(const Value& item, const std::vector<std::string_view>& arguments) {
    const auto tuple = arguments.size() == 2 ? values_.find(arguments[0]) : values_.end();
    if (tuple == values_.end() || tuple->second.out.device.empty()) return false;
    std::vector<StoredTensor> tensors = tensors_in(tuple->second.out);
    const std::int64_t index = index_in(arguments[1]).value_or(-1);
    if (index < 0 || index >= std::ssize(tensors) || tensors_in(item.out).size() != 1) return false;
    result_.outputs.push_back(std::move(tensors[static_cast<std::size_t>(index)]));
    result_.outputs.back().name = tuple->second.name + ':' + std::to_string(index);
    return true;
  }

  void add_tensors(const Value& value) {
    std::vector<StoredTensor> tensors = tensors_in(value.out);
    if (tensors.empty()) tensors.emplace_back();
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      result_.outputs.push_back(std::move(tensors[i]));
      result_.outputs.back().name = value.name + ':' + std::to_string(i);
    }
  }

  ge_ir::Source* source_;
  ge_ir::Allowance allowance_;
  InspectResult result_{.kind = InspectedKind::kMindSporeDump};
  std::unordered_map<std::string_view, Value> values_;  // of the entry graph
  std::optional<Value> op_;                             // still being read
  std::optional<std::string_view> returned_;
  std::string_view graph_;
  std::int64_t graphs_ = 0;
  bool in_graph_ = false;
  bool is_entry_ = false;
};

}  // namespace

bool is_mindspore_dump(std::string_view head) {
  return contains(head, "# IR entry") || contains(head, "#IR entry");
}

InspectResult read_mindspore_dump(ge_ir::Source& source) { return DumpReader(source).read(); }

}  // namespace shapewright::inspection
