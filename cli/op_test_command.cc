#include <memory>

#include "base/text.h"
#include "command.h"
#include "numbers.h"
#include "output.h"
#include "progress_bar.h"
#include "shapewright/infer.h"
#include "shapewright/op_test.h"

namespace shapewright::cli {
namespace {

struct OpTestFlags {
  std::string folder;
  OpTestOptions options;
  std::vector<std::string> input_shapes;
  std::vector<std::string> dims;
  std::vector<std::string> attributes;
  std::optional<std::int64_t> seed;
  std::string timeout;
  OutputFlags output;
};

OpTestOptions options_of(const OpTestFlags& flags) {
  OpTestOptions options = flags.options;
  for (const std::string& shapes : flags.input_shapes) options.input_shape += shapes + ";";
  for (const std::string& dims : flags.dims) parse_dims(dims, options.dims);
  options.only = trim(to_half_width(options.only));
  for (const std::string& given : flags.attributes) {
    const std::string typed = to_half_width(given);
    const std::size_t equals = typed.find('=');
    if (equals == std::string::npos)
      throw UsageError("--attr takes NAME=VALUE, such as p=2, not " + quote(typed));
    const std::string name(trim(std::string_view(typed).substr(0, equals)));
    if (!options.attributes.emplace(name, trim(std::string_view(typed).substr(equals + 1))).second)
      throw UsageError("--attr gives " + quote(name) + " twice; a description can list values");
  }
  options.seed = flags.seed.value_or(0);
  if (!flags.timeout.empty()) options.timeout = parse_real("--timeout", flags.timeout);
  return options;
}

ExitStatus run(const OpTestFlags& flags) {
  OpTestOptions options = options_of(flags);
  OpTestResult result;
  {
    ProgressBar bar(false);
    options.on_progress = [&](const Progress& progress) { bar.show(progress); };
    result = op_test(flags.folder, options);
  }
  (flags.output.json ? log : print)(printed_text(result, flags.output.verbose));
  return flags.output.show(result);
}

}  // namespace

Run op_test_command(Flags& flags) {
  const auto typed = std::make_shared<OpTestFlags>();
  OpTestOptions& options = typed->options;
  flags.text("folder", typed->folder, "DIR", "Holds op_host/ and op_kernel/", Flags::kRequired);
  flags.text("--description", options.description, "FILE",
             "What to test; by default op_test.json in the folder, if it has one");
  flags.list("--soc,--soc_version", options.socs, "SOC",
             "Such as Ascend910B3; by default one chip of each family that the operator names");
  flags.list("--dtype", options.dtypes, "DTYPE", "Such as float16; by default all");
  flags.list("--input-shape,--input_shape", typed->input_shapes, "SHAPES",
             "Just these, as in \"x:8,2048;y:2048\"");
  flags.list("--dims", typed->dims, "SIZES", "Fix the description's dims, as in n=2048,m=512");
  flags.list("--attribute,--attr", typed->attributes, "NAME=VALUE",
             "Fix an attribute, as in p=inf");
  flags.text("--only", options.only, "PART", "One part of the description, as in sweep2 or case1");
  flags.text("--op", options.op, "TYPE", "One of the folder's operators");
  flags.number("--seed", typed->seed, "N", "Other random shapes and values");
  flags.toggle("--strict", options.strict,
               "Assume no automatic synchronisation, and no slack after a tensor");
  flags.toggle("--sanitize", options.sanitize, "Compile with ASan and UBSan");
  flags.toggle("--debug", options.debug, "Compile without optimisation, for gdb");
  flags.toggle("--timing-only", options.timing_only, "Model the time, with no data or arithmetic");
  flags.text("--trace", options.trace, "FILE",
             "Write the modelled timeline of the largest case, as a Chrome trace");
  flags.text("--timeout", typed->timeout, "SECONDS", "When a case counts as hung");
  flags.list("-I,--include-dir", options.include_dirs, "DIR", "Another folder of headers");
  flags.list("-D,--define", options.defines, "NAME[=VALUE]", "A macro for the operator's sources");
  typed->output.declare(flags);
  return [typed] { return run(*typed); };
}

}  // namespace shapewright::cli
