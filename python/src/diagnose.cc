#include "shapewright/diagnose.h"

#include <deque>

#include "answer.h"
#include "arrays.h"
#include "options.h"
#include "report/explain.h"
#include "shapewright/copy.h"
#include "shapewright/model.h"
#include "tensor/view.h"

namespace shapewright::python {
namespace {

using nb::handle;

// ACL's getter gives a number.
Format as_format(handle value, std::string_view name) {
  return parse_format(is_text(value) ? as_text(value, name)
                                     : std::to_string(as_integer(value, name)));
}

// Keeps alive what the library only refers to.
class Buffers {
 public:
  const TensorView& array(handle value, std::string_view name) {
    return arrays_.emplace_back(read_array(value, name)).view;
  }

  /// In row-major order, whatever the strides.
  std::string_view bytes(const TensorView& view) {
    const void* data =
        is_dense(view) ? view.data : copies_.emplace_back(crop(view, view.shape)).data();
    return {static_cast<const char*>(data), byte_size(view.dtype, view.shape)};
  }

 private:
  std::deque<Array> arrays_;
  std::deque<Tensor> copies_;
};

GotOutput as_received(handle fields, Buffers& buffers) {
  Keywords keywords(nb::cast<nb::dict>(fields));
  GotOutput output;
  keywords.read("data", output.data, [&](handle value, const char* name) {
    return buffers.bytes(buffers.array(value, name));
  });
  keywords.read("shape", output.shape, as_sizes);
  keywords.read("dtype", output.dtype, as_dtype);
  keywords.read("format", output.format, as_format);
  keywords.read("name", output.name, as_text);
  keywords.read("bytes", output.bytes, as_integer);
  keywords.finish();
  return output;
}

ExpectedOutput as_expected(handle fields, Buffers& buffers) {
  Keywords keywords(nb::cast<nb::dict>(fields));
  ExpectedOutput output;
  keywords.read("data", output.reference,
                [&](handle value, const char* name) { return buffers.array(value, name); });
  keywords.read("shape", output.shape, as_sizes);
  keywords.read("dtype", output.dtype, as_dtype);
  keywords.read("name", output.name, as_text);
  keywords.finish();
  return output;
}

Answer run_diagnose(const Model* model, const nb::list& expected, const nb::list& got,
                    const nb::dict& given) {
  Keywords keywords(given);
  const InferOptions sizes = model != nullptr ? read_sizes(keywords) : InferOptions();
  keywords.finish();
  Buffers buffers;
  std::vector<ExpectedOutput> wanted;
  std::vector<GotOutput> received;
  for (const handle fields : expected) wanted.push_back(as_expected(fields, buffers));
  for (const handle fields : got) received.push_back(as_received(fields, buffers));
  return answer_of(without_gil([&] {
    return diagnose(model != nullptr ? expected_outputs(*model, sizes) : wanted, received);
  }));
}

nb::tuple run_restore(handle data, const nb::dict& given) {
  Keywords keywords(given);
  Buffers buffers;
  const TensorView& view = buffers.array(data, "data");
  RestoreOptions options{.dtype = view.dtype};
  keywords.read("format", options.format, as_format);
  keywords.read("dtype", options.dtype, as_dtype);
  keywords.read("shape", options.shape, as_sizes);
  keywords.read("c0", options.c0, as_integer);
  keywords.read("crop", options.crop, as_sizes);
  if (options.dtype == view.dtype) options.got = view.shape;
  const Restored restored = without_gil([&] { return restore(buffers.bytes(view), options); });
  nb::list notes;
  for (const Diagnostic& note : restored.diagnostics) notes.append(to_str(note.message));
  return nb::make_tuple(to_numpy(restored.tensor), notes);
}

}  // namespace

void bind_diagnose(nb::module_& module) {
  module.def("diagnose", &run_diagnose, any("model"), nb::arg("expected"), nb::arg("got"),
             nb::arg("options"));
  module.def("restore", &run_restore, any("data"), nb::arg("options"));
  module.def(
      "explain", [](handle code) { return answer_of(explain_or_throw(as_text(code, "code"))); },
      any("code"));
}

}  // namespace shapewright::python
