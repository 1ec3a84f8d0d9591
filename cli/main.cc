#include <algorithm>
#include <exception>
#include <new>
#include <span>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "commands.h"
#include "shapewright/error.h"

namespace shapewright::cli {
namespace {

void add_model_flags(CLI::App& command, ModelFlags& flags) {
  const auto add_list = [&](const char* name, std::vector<std::string>& into, const char* form,
                            const char* help) {
    command.add_option(name, into, help)->type_name(form)->allow_extra_args(false);
  };
  command.add_option("model", flags.model, "The ONNX file")->required()->type_name("FILE");
  add_list("--input-shape,--input_shape", flags.input_shapes, "SHAPES",
           "Input shapes as for ATC, with names allowed: \"x:n,3,h,w;y:-1,1~512\"");
  add_list("--range", flags.ranges, "NAME=A..B",
           "A symbol's range, such as past=0..; the default is 1 and up");
  add_list("--dims", flags.dims, "NAME=N,...", "Concrete sizes, such as batch=1,height=512");
  command.add_flag("--json", flags.json, "Print one JSON object");
  command.add_flag("-v,--verbose", flags.verbose, "List everything rather than a summary");
  command.add_flag("--log-rules", flags.log_rules,
                   "Log and count each shape rule call on standard error");
}

// CLI11 would report a mistyped --soc as a missing one, and offer no spelling.
std::string explain(CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  CLI::App& command = chosen.empty() ? app : *chosen[0];
  const std::string help =
      "; see shapewright " + (chosen.empty() ? "" : command.get_name() + " ") + "--help";
  std::vector<std::string> known;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (const CLI::App* other : command.get_subcommands([](CLI::App*) { return true; }))
    known.push_back(other->get_name());
  const std::vector<std::string> extras = app.remaining(true);
  if (extras.empty())
    return (chosen.empty() ? "give a command, check or infer" : error.what()) + help;
  const std::string word =
      extras[0].substr(0, extras[0].starts_with('-') ? extras[0].find('=') : std::string::npos);
  std::string what = chosen.empty() ? "unknown command " : "unexpected argument ";
  if (word.starts_with('-')) what = "unknown flag ";
  const std::optional<std::string> near = closest(word, known);
  return what + quote(word) + (near ? "; did you mean " + *near + "?" : help);
}

int dispatch(int argc, char** argv, bool json) {
  CLI::App app("Checks dynamic-shape ONNX models for Ascend NPUs, with no NPU and no CANN.",
               "shapewright");
  app.set_version_flag("--version", "shapewright " SHAPEWRIGHT_VERSION);
  app.require_subcommand(1);

  CheckFlags check;
  CLI::App* check_command =
      app.add_subcommand("check", "Shapes, legal sizes, what ATC will do, and its command");
  add_model_flags(*check_command, check);
  check_command->add_option("--soc,--soc_version", check.soc, "The chip, such as Ascend310P3")
      ->required()
      ->type_name("SOC");
  check_command
      ->add_option("--precision-mode,--precision_mode", check.precision_mode,
                   "As for ATC; the default is force_fp16")
      ->type_name("MODE");
  check_command->add_option("--cann", check.cann, "Use the operator tables of this CANN install")
      ->type_name("DIR");

  InferFlags infer;
  CLI::App* infer_command =
      app.add_subcommand("infer", "Every shape as a formula, and the legal sizes");
  add_model_flags(*infer_command, infer);
  infer_command->add_option("-o,--output", infer.output, "Write the model with its shapes")
      ->type_name("FILE");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return error.get_exit_code() == 0 ? app.exit(error)
                                      : refuse("bad-usage", explain(app, error), json);
  }
  return check_command->parsed() ? run(check) : run(infer);
}

}  // namespace
}  // namespace shapewright::cli

int main(int argc, char** argv) {
  using shapewright::cli::refuse;
  const std::span words(argv, static_cast<std::size_t>(argc));
  const bool json = std::ranges::count(words, std::string_view("--json")) > 0;
  try {
    return shapewright::cli::dispatch(argc, argv, json);
  } catch (const shapewright::FileError& error) {
    return refuse("bad-file", error.what(), json);
  } catch (const shapewright::Error& error) {
    return refuse("bad-usage", error.what(), json);
  } catch (const std::bad_alloc&) {
    return refuse("out-of-memory", "out of memory", json);
  } catch (const std::exception& error) {
    return refuse("internal-error", std::string("internal error: ") + error.what(), json);
  }
}
