#include "io/onnx/writer.h"

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "base/atomic_file.h"
#include "io/onnx/value_info_writer.h"
#include "io/onnx/weight_copies.h"
#include "io/onnx/wire.h"
#include "io/page_trail.h"

namespace shapewright {
namespace onnx {
namespace {

// The key and length in front of a nested message.
std::string header(Tag tag, std::size_t size) {
  std::string bytes;
  protozero::add_varint_to_buffer(
      &bytes, tag << 3U | static_cast<Tag>(protozero::pbf_wire_type::length_delimited));
  protozero::add_varint_to_buffer(&bytes, size);
  return bytes;
}

// A message as runs of the old file with new bytes between them. Its length has to be written
// first, and this tells it without holding the weights.
class Splice {
 public:
  void keep(std::string_view run) {
    size_ += run.size();
    if (!pieces_.empty() && pieces_.back().added.empty()) {
      std::string_view& last = pieces_.back().kept;
      if (last.data() + last.size() == run.data()) {
        last = {last.data(), last.size() + run.size()};
        return;
      }
    }
    pieces_.push_back({.kept = run});
  }

  void add(Tag tag, std::string_view message) {
    const std::string key = header(tag, message.size());
    if (pieces_.empty()) pieces_.emplace_back();
    pieces_.back().added.append(key).append(message);
    size_ += key.size() + message.size();
  }

  struct Piece {
    std::string_view kept;
    std::string added;  // follows `kept`
  };

  const std::vector<Piece>& pieces() const { return pieces_; }
  std::size_t size() const { return size_; }

 private:
  std::vector<Piece> pieces_;
  std::size_t size_ = 0;
};

class ModelWriter {
 public:
  ModelWriter(const Module& module, std::span<const Annotation> annotations,
              const std::string& path)
      : module_(&module), annotations_(annotations), trail_(module), file_(path) {
    for (const Annotation& annotation : annotations) by_name_[annotation.name] = &annotation;
    const Graph& graph = module.graph;
    for (const Initializer& initializer : graph.initializers) {
      initializers_.insert(module.name_of(initializer.value));
    }
    for (const auto* declarations : {&graph.inputs, &graph.outputs, &graph.claims}) {
      for (const Declaration& d : *declarations) declared_.insert(module.name_of(d.value));
    }
  }

  void write(WeightCopies& weights, const AxisRanges& ranges) {
    bool has_new_entries = false;
    for (Fields field(module_->bytes); field.next();) {
      if (field.tag() != model_proto::kGraph) {
        if (ranges.empty() || field.tag() != model_proto::kMetadata) copy(field.encoded());
        continue;
      }
      Splice graph = annotate_graph(field.bytes());
      if (!std::exchange(has_new_entries, true)) add_new_entries(graph);
      file_.write(header(model_proto::kGraph, graph.size()));
      for (const Splice::Piece& piece : graph.pieces()) {
        copy(piece.kept);
        file_.write(piece.added);
      }
    }
    Rope metadata;
    if (!ranges.empty()) write_metadata(*module_, metadata, ranges);
    metadata.write(file_, trail_);
    weights.commit_with(file_);
  }

 private:
  Splice annotate_graph(std::string_view message) {
    Splice graph;
    for (Fields field(message); field.next();) {
      trail_.reach(field.position());
      if (const Annotation* annotation = annotation_for(field)) {
        const Unknowns unknowns =
            field.tag() == graph_proto::kValueInfo ? Unknowns::kErase : Unknowns::kKeepDeclared;
        graph.add(field.tag(), annotate_value_info(field.bytes(), *annotation, unknowns));
      } else {
        graph.keep(field.encoded());
      }
    }
    return graph;
  }

  const Annotation* annotation_for(const Fields& entry) const {
    const Tag tag = entry.tag();
    if (tag != graph_proto::kInput && tag != graph_proto::kOutput &&
        tag != graph_proto::kValueInfo) {
      return nullptr;
    }
    std::string_view name;
    for (Fields field(entry.bytes()); field.next();) {
      if (field.tag() == value_info_proto::kName) name = field.bytes();
    }
    // Such an input's type says what may be fed in place of the initializer.
    if (tag == graph_proto::kInput && initializers_.contains(name)) return nullptr;
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  void add_new_entries(Splice& graph) {
    for (const Annotation& annotation : annotations_) {
      if (annotation.dtype == DType::kUnknown || initializers_.contains(annotation.name)) continue;
      if (declared_.insert(annotation.name).second) {
        graph.add(graph_proto::kValueInfo, make_value_info(annotation));
      }
    }
  }

  void copy(std::string_view run) {
    while (!run.empty()) {
      const std::string_view chunk = run.substr(0, std::size_t{1} << 20);
      trail_.reach(&chunk.front());
      file_.write(chunk);
      run.remove_prefix(chunk.size());
    }
  }

  const Module* module_;
  std::span<const Annotation> annotations_;
  std::unordered_map<std::string_view, const Annotation*> by_name_;
  std::unordered_set<std::string_view> initializers_;
  std::unordered_set<std::string_view> declared_;
  PageTrail trail_;
  AtomicFile file_;
};

}  // namespace
}  // namespace onnx

std::vector<std::string> write_annotated_onnx(const Module& module,
                                              std::span<const Annotation> annotations,
                                              const std::string& path,
                                              const onnx::AxisRanges& ranges) {
  onnx::WeightCopies weights(module, path);
  onnx::ModelWriter(module, annotations, path).write(weights, ranges);
  return weights.absent();
}

}  // namespace shapewright
