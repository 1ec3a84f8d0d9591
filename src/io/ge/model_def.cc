// GE's ModelDef message, in binary and in text: one walk serves both.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "io/ge/reader.h"
#include "io/ge/text_fields.h"
#include "io/onnx/wire.h"

namespace shapewright::ge_ir {
namespace {

class BinaryMessage {
 public:
  BinaryMessage(std::string_view bytes, Source& source) : fields_(bytes), source_(&source) {}

  bool next() {
    if (!fields_.next()) return false;
    source_->reach(fields_.position());
    return true;
  }
  bool is(onnx::Tag tag, std::string_view /*name*/) const { return fields_.tag() == tag; }
  BinaryMessage message() const { return {fields_.bytes(), *source_}; }
  std::string string() const { return std::string(fields_.bytes()); }
  DType dtype() const { return dtype_of(fields_.integer()); }
  template <class Visit>
  void for_each_integer(const Visit& visit) const {
    fields_.for_each_integer(visit);
  }

 private:
  onnx::Fields fields_;
  Source* source_;
};

class TextMessage {
 public:
  explicit TextMessage(TextFields fields) : fields_(fields) {}

  bool next() { return fields_.next(); }
  bool is(onnx::Tag /*tag*/, std::string_view name) const { return fields_.name() == name; }
  TextMessage message() { return TextMessage(fields_.message()); }
  std::string string() { return fields_.string(); }
  DType dtype() {
    const std::string word = fields_.string();
    const std::optional<std::int64_t> number = parse_integer(word);
    return number ? dtype_of(*number) : dtype_named(word);
  }
  template <class Visit>
  void for_each_integer(const Visit& visit) {
    visit(fields_.integer());
  }

 private:
  TextFields fields_;
};

bool is_kept_on_port(std::string_view name) {
  return name == "origin_format" || name == "origin_shape" || name == "origin_data_type" ||
         name == "shape_range";
}

template <class Message>
class ModelWalk {
 public:
  /// `tables` are the model's attributes, which decode those of its ops and ports.
  ModelWalk(const Source& source, const Attributes& tables)
      : source_(&source),
        allowance_(source),
        names_(tables.find("attr_name_enum")),
        values_(tables.find("attr_value_enum")),
        is_indexed_(tables.find("attrs_use_string_value")) {}

  Model model(Message message, bool with_graphs) {
    Model model;
    while (message.next()) {
      if (message.is(1, "name")) {
        model.name = message.string();
      } else if (message.is(7, "graph") && with_graphs) {
        model.graphs.push_back(graph(message.message()));
      } else if (message.is(11, "attr")) {
        keep(message.message(), model.attributes);
      }
    }
    return model;
  }

 private:
  Graph graph(Message message) {
    allowance_.spend(sizeof(Graph));
    Graph graph;
    while (message.next()) {
      if (message.is(6, "op")) {
        add_op(graph, op(message.message()), allowance_);
      } else if (message.is(1, "name")) {
        graph.name = message.string();
      } else if (message.is(5, "output")) {
        append(message.string(), graph.outputs);
      }
    }
    return graph;
  }

  Op op(Message message) {
    Op op;
    while (message.next()) {
      if (message.is(10, "attr")) {
        keep(message.message(), op.attributes);
      } else if (message.is(1, "name")) {
        op.name = message.string();
      } else if (message.is(2, "type")) {
        op.type = message.string();
      } else if (message.is(5, "input")) {
        append(message.string(), op.edges);
      } else if (message.is(33, "input_desc")) {
        op.inputs.push_back(port(message.message()));
      } else if (message.is(34, "output_desc")) {
        op.outputs.push_back(port(message.message()));
      } else if (message.is(35, "subgraph_name")) {
        append(message.string(), op.subgraphs);
      }
    }
    return op;
  }

  Port port(Message message) {
    allowance_.spend(sizeof(Port));
    Port port;
    while (message.next()) {
      if (message.is(5, "attr")) {
        std::optional<Attribute> found = entry(message.message(), is_kept_on_port);
        if (found) apply(std::move(*found), port);
      } else if (message.is(2, "dtype")) {
        port.dtype = message.dtype();
      } else if (message.is(3, "shape")) {
        integers(message.message(), "dim", port.dims);
      } else if (message.is(4, "layout")) {
        port.format = message.string();
      }
    }
    return port;
  }

  static void apply(Attribute attribute, Port& port) {
    if (attribute.name == "origin_shape") {
      port.origin_dims = std::move(attribute.ints);
    } else if (attribute.name == "shape_range") {
      port.ranges = std::move(attribute.ints);
    } else if (attribute.strings.empty()) {
      return;
    } else if (attribute.name == "origin_format") {
      port.origin_format = attribute.strings[0];
    } else {
      port.origin_dtype = dtype_named(attribute.strings[0]);
    }
  }

  void keep(Message message, Attributes& into) {
    if (std::optional<Attribute> found = entry(message, is_kept)) {
      allowance_.spend(sizeof(Attribute));
      into.all.push_back(std::move(*found));
    }
  }

  // One entry of an attribute map.
  std::optional<Attribute> entry(Message message, bool (*wanted)(std::string_view)) {
    check_interrupt();
    Attribute attribute;
    std::optional<bool> is_wanted;
    bool is_indexed = false;
    while (message.next()) {
      if (message.is(1, "key")) {
        attribute.name = message.string();
        is_indexed = expand_name(attribute.name);
        is_wanted = wanted(attribute.name);
      } else if (message.is(2, "value") && is_wanted.value_or(true)) {
        value(message.message(), attribute);
      }
    }
    if (!is_wanted.value_or(false)) return std::nullopt;
    if (is_indexed) {
      for (const std::int64_t index : std::exchange(attribute.ints, {}))
        append(look_up(values_, static_cast<std::uint64_t>(index)), attribute.strings);
    }
    return attribute;
  }

  // A key that starts with NUL is an index in base 127, lowest digit first and each plus one.
  // Returns whether the attribute's numbers stand for strings.
  bool expand_name(std::string& key) const {
    if (names_ == nullptr || !key.starts_with('\0')) return false;
    std::uint64_t index = 0;
    for (std::size_t i = key.size(); i-- > 1;)
      index = index * 127 + static_cast<unsigned char>(key[i]) - 1;
    constexpr std::size_t kLongestKept = 64;
    key = look_up(names_, index).substr(0, kLongestKept);
    return is_indexed_ != nullptr && index < is_indexed_->ints.size() &&
           is_indexed_->ints[index] != 0;
  }

  const std::string& look_up(const Attribute* table, std::uint64_t index) const {
    if (table == nullptr || index >= table->strings.size())
      source_->fail("is damaged: a compressed attribute points outside the model's tables");
    return table->strings[index];
  }

  void value(Message message, Attribute& into) {
    while (message.next()) {
      if (message.is(1, "list")) {
        for (Message list = message.message(); list.next();) element(list, into);
      } else if (message.is(14, "list_list_int")) {
        for (Message rows = message.message(); rows.next();) {
          if (rows.is(1, "list_list_i")) integers(rows.message(), "list_i", into.ints);
        }
      } else {
        element(message, into);
      }
    }
  }

  void element(Message& field, Attribute& into) {
    if (field.is(2, "s")) append(field.string(), into.strings);
    if (field.is(3, "i") || field.is(5, "b")) append(field, into.ints);
  }

  // A message whose first field is a list of numbers.
  void integers(Message message, std::string_view name, Ints& into) {
    while (message.next()) {
      if (message.is(1, name)) append(message, into);
    }
  }

  void append(Message& field, Ints& into) {
    field.for_each_integer([&](std::int64_t number) {
      allowance_.spend(sizeof(number));
      into.push_back(number);
    });
  }

  void append(std::string text, std::vector<std::string>& into) {
    allowance_.spend(sizeof(std::string) + text.size());
    into.push_back(std::move(text));
  }

  const Source* source_;
  Allowance allowance_;
  const Attribute* names_;
  const Attribute* values_;
  const Attribute* is_indexed_;
};

// Steps over the fields before the first with this tag, and gives as much of that as there is.
// `before` are the keys that may precede it.
std::optional<std::string_view> start_of(std::string_view message, unsigned tag,
                                         std::string_view before) {
  const char* at = std::to_address(message.begin());
  const char* end = std::to_address(message.end());
  try {
    while (at != end) {
      const char key = *at++;
      const bool is_sought = static_cast<unsigned char>(key) == (tag << 3U | 2U);
      if (!is_sought && before.find(key) == std::string_view::npos) break;
      const std::uint64_t number = protozero::decode_varint(&at, end);
      if ((static_cast<unsigned char>(key) & 7U) == 0) continue;
      const std::size_t size = std::min<std::uint64_t>(number, static_cast<std::size_t>(end - at));
      if (is_sought) return std::string_view(at, size);
      at += size;
    }
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

bool is_model_def(std::string_view bytes) {
  // In MindIR the second field is a string, and in ONNX the first is a number.
  const std::optional<std::string_view> graph = start_of(bytes, 7, "\x0a\x10\x1a\x5a");
  const auto op = graph ? start_of(*graph, 6, "\x0a\x22\x2a\x5a") : std::nullopt;
  return op && op->starts_with('\x0a') && start_of(*op, 2, "\x0a");
}

Model read_model_def(Source& source, std::string_view bytes, std::string_view what) {
  try {
    // The tables follow the graphs that need them.
    const BinaryMessage message(bytes, source);
    const Model outline = ModelWalk<BinaryMessage>(source, {}).model(message, false);
    return ModelWalk<BinaryMessage>(source, outline.attributes).model(message, true);
  } catch (const onnx::WireError& error) {
    const std::ptrdiff_t offset = error.position - std::to_address(source.bytes().begin());
    if (error.is_cut_short && bytes.size() == source.bytes().size()) {
      source.fail(fmt::format("is {}, but truncated: the field at byte {} runs past the end", what,
                              offset));
    }
    source.fail(fmt::format("is {}, but damaged at byte {}: {}", what, offset, error.what()));
  }
}

bool is_proto_dump(std::string_view text) {
  TextCursor cursor(text);
  try {
    for (TextFields fields(cursor); fields.next();) {
      const std::string_view name = fields.name();
      if (name == "graph") return fields.is_message();
      if (name != "name" && name != "version" && name != "custom_version" && name != "attr") break;
    }
  } catch (const SyntaxError&) {
    return false;
  }
  return false;
}

Model read_proto_dump(Source& source) {
  const auto read = [&](const Attributes& tables) {
    TextCursor cursor(source.text(), &source);
    return ModelWalk<TextMessage>(source, tables).model(TextMessage(TextFields(cursor)), true);
  };
  try {
    // Text cannot be skipped cheaply, and few dumps are compressed: only those are read twice.
    Model model = read({});
    if (model.attributes.find("attr_name_enum") == nullptr) return model;
    model.graphs.clear();
    return read(model.attributes);
  } catch (const SyntaxError& error) {
    refuse(source, error, "a GE dump");
  }
}

}  // namespace shapewright::ge_ir
