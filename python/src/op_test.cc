// op new and op test.

#include "shapewright/op_test.h"

#include "answer.h"
#include "options.h"

namespace shapewright::python {
namespace {

using nb::handle;

std::vector<std::string> as_paths(handle value, std::string_view name) {
  if (is_text(value) || is_path(value)) return {as_path(value, name)};
  std::vector<std::string> paths;
  for (const nb::object& item : as_items(value, name)) paths.push_back(as_path(item, name));
  return paths;
}

std::map<std::string, std::string> as_attributes(handle value, std::string_view name) {
  std::map<std::string, std::string> attributes;
  for (const auto& [key, text] : as_entries(value, name)) attributes[key] = as_text(text, name);
  return attributes;
}

Answer run_op_test(handle folder, handle progress, const nb::dict& given) {
  Keywords keywords(given);
  OpTestOptions options;
  const InferOptions sizes = read_sizes(keywords);
  options.input_shape = sizes.input_shape;
  options.dims = sizes.dims;
  keywords.read("description", options.description, as_path);
  keywords.read("op", options.op, as_text);
  keywords.read("only", options.only, as_text);
  keywords.read("soc", options.socs, as_names);
  keywords.read("dtype", options.dtypes, as_names);
  keywords.read("attributes", options.attributes, as_attributes);
  keywords.read("seed", options.seed, as_integer);
  keywords.read("strict", options.strict, as_flag);
  keywords.read("sanitize", options.sanitize, as_flag);
  keywords.read("debug", options.debug, as_flag);
  keywords.read("timing_only", options.timing_only, as_flag);
  keywords.read("trace", options.trace, as_path);
  keywords.read("timeout", options.timeout, as_real);
  keywords.read("include_dirs", options.include_dirs, as_paths);
  keywords.read("defines", options.defines, as_names);
  keywords.read("python", options.python, as_path);
  keywords.finish();
  const std::string path = as_path(folder, "folder");
  Watch watch(progress, true);
  options.on_progress = watch.hook();
  const auto result =
      std::make_shared<const OpTestResult>(without_gil([&] { return op_test(path, options); }));
  Answer answer = shared_answer(result);
  answer.text = [result](bool verbose) {
    return printed_text(*result, verbose) + to_text(*result, verbose);
  };
  return answer;
}

Answer run_op_new(handle name, handle folder) {
  return answer_of(
      op_new(as_text(name, "name"), folder.is_none() ? "" : as_path(folder, "folder")));
}

}  // namespace

void bind_op_test(nb::module_& module) {
  module.def("op_test", &run_op_test, any("folder"), any("progress"), nb::arg("options"));
  module.def("op_new", &run_op_new, any("name"), any("folder"));
}

}  // namespace shapewright::python
