#include "commands.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "shapewright/shapewright.h"

namespace shapewright::cli {
namespace {

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw FileError("cannot write to standard output");
  }
}

void log(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

/// For --log-rules: shows each call as it is made, and the counts at the end.
class RuleLog {
 public:
  void add(const RuleCall& call) {
    ++counts_[call.op];
    log(fmt::format("rule {}: {}", ++total_, to_text(call)));
  }

  void finish() const {
    log(fmt::format("{} rule calls\n", total_));
    for (const auto& [op, count] : counts_) log(fmt::format("{:8}  {}\n", count, op));
  }

 private:
  std::map<std::string, std::size_t> counts_;
  std::size_t total_ = 0;
};

InferOptions options_of(const ModelFlags& flags, RuleLog& rules) {
  InferOptions options;
  for (const std::string& text : flags.input_shapes) options.input_shape += text + ";";
  for (const std::string& text : flags.ranges) parse_ranges(text, options.ranges);
  for (const std::string& text : flags.dims) parse_dims(text, options.dims);
  if (flags.log_rules) options.on_rule = [&rules](const RuleCall& call) { rules.add(call); };
  return options;
}

template <class Result>
ExitStatus show(const Result& result, const ModelFlags& flags, const RuleLog& rules) {
  if (flags.log_rules) rules.finish();
  print(flags.json ? to_json(result) + "\n" : to_text(result, flags.verbose));
  return has_errors(result.diagnostics) ? kModelHasErrors : kFine;
}

}  // namespace

ExitStatus run(const InferFlags& flags) {
  RuleLog rules;
  const InferOptions options = options_of(flags, rules);
  const Model model = Model::load(flags.model);
  InferResult result = model.infer(options);
  if (!flags.output.empty() && has_errors(result.diagnostics)) {
    log(fmt::format("{} was not written, because the model has errors\n", quote(flags.output)));
  } else if (!flags.output.empty()) {
    std::ranges::move(model.save(flags.output, result), std::back_inserter(result.diagnostics));
    log(fmt::format("wrote {}\n", quote(flags.output)));
  }
  return show(result, flags, rules);
}

ExitStatus run(const CheckFlags& flags) {
  RuleLog rules;
  const CheckOptions options{.infer = options_of(flags, rules),
                             .soc = flags.soc,
                             .precision_mode = flags.precision_mode,
                             .cann = flags.cann};
  return show(Model::load(flags.model).check(options), flags, rules);
}

ExitStatus refuse(const std::string& code, const std::string& message, bool json) {
  log(fmt::format("error: {}\n", printable(message)));
  if (json)
    static_cast<void>(std::puts(to_json(Diagnostic{.code = code, .message = message}).c_str()));
  return kBadUsage;
}

}  // namespace shapewright::cli
