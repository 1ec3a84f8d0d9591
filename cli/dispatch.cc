#include "dispatch.h"

#include <algorithm>
#include <array>
#include <exception>
#include <map>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "command.h"
#include "completion.h"
#include "output.h"
#include "shapewright/backend.h"

namespace shapewright::cli {

void Flags::text(const char* names, std::string& into, const char* form, const char* help,
                 Need need) {
  command_->add_option(names, into, help)->type_name(form)->required(need == kRequired);
}

void Flags::list(const char* names, std::vector<std::string>& into, const char* form,
                 const char* help, Need need) {
  command_->add_option(names, into, help)
      ->type_name(form)
      ->allow_extra_args(false)
      ->required(need == kRequired);
}

void Flags::number(const char* names, std::optional<std::int64_t>& into, const char* form,
                   const char* help, Need need) {
  const auto read = [&into, names](const std::string& typed) {
    into = parse_integer(trim(to_half_width(typed)));
    if (!into) {
      throw UsageError(std::string(split(names, ',')[0]) + " takes a whole number, not " +
                       quote(typed));
    }
  };
  command_->add_option_function<std::string>(names, read, help)
      ->type_name(form)
      ->required(need == kRequired);
}

void Flags::toggle(const char* names, bool& into, const char* help) {
  command_->add_flag(names, into, help);
}

namespace {

struct Command {
  /// "check", or "op test" for one of a group.
  const char* name;
  /// Null for a group, which comes before its commands.
  Run (*declare)(Flags&);
  const char* help;
};

constexpr auto kCommands = std::to_array<Command>({
    {"check", check_command, "Shapes, legal sizes, what ATC will do, and its command"},
    {"gears", gears_command, "The best gears for some traffic, and their ATC flags"},
    {"infer", infer_command, "Every shape as a formula, and the legal sizes"},
    {"memory", memory_command, "Peak memory and an arena layout, for a model or a list of buffers"},
    {"traffic", traffic_command, "Describe a request log: shapes, cache hits, padding and paths"},
    {"padding", padding_command, "Whether padding the inputs changes the outputs"},
    {"plan", plan_command, "Save what a Session needs: shapes, gears and padding verdicts"},
    {"replay", replay_command,
     "Run traffic through a Session, and time pad-to-max, gears and dynamic"},
    {"inspect", inspect_command, "What an .om file, a dump, an ATC log or a profile says"},
    {"explain", explain_command, "What an error code means, and what to do"},
    {"diagnose", diagnose_command, "Why an output came back in another shape"},
    {"restore", restore_command, "Convert an output's raw bytes to a .npy file"},
    {"fix", fix_command, "Rewrite a model so that ATC accepts it and keeps it on the AI Core"},
    {"pdist", pdist_command, "Distances between all pairs of rows, from one .npy file to another"},
    {"op", nullptr, "Write and test Ascend C operators on an emulator"},
    {"op build", op_build_command, "Compile an operator, or bundle it for tests of your own"},
    {"op new", op_new_command, "Write a working operator to start from"},
    {"op test", op_test_command, "Build an operator, and sweep dtypes, chips and awkward shapes"},
});

// The innermost command that was given, and its words.
std::pair<CLI::App*, std::string> chosen_command(CLI::App& app) {
  CLI::App* command = &app;
  std::string words;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands()[0];
    words += (words.empty() ? "" : " ") + command->get_name();
  }
  return {command, words};
}

// CLI11 would report a mistyped --soc as a missing one, and offer no spelling.
std::string explain(CLI::App& app, const CLI::ParseError& error) {
  const auto [command, words] = chosen_command(app);
  const std::vector<CLI::App*> inner = command->get_subcommands([](CLI::App*) { return true; });
  const bool is_leaf = inner.empty();
  const std::string help = "; see shapewright " + (words.empty() ? "" : words + " ") + "--help";
  std::vector<std::string> known;
  for (const CLI::Option* option : command->get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  known.reserve(known.size() + inner.size());
  for (const CLI::App* other : inner) known.push_back(other->get_name());
  const std::vector<std::string> extras = app.remaining(true);
  if (extras.empty())
    return (is_leaf ? error.what() : "give a command, such as " + inner[0]->get_name()) + help;
  const std::string word =
      extras[0].substr(0, extras[0].starts_with('-') ? extras[0].find('=') : std::string::npos);
  std::string what = is_leaf ? "unexpected argument " : "unknown command ";
  if (word.starts_with('-')) what = "unknown flag ";
  const std::optional<std::string> near = closest(word, known);
  return what + quote(word) + (near ? "; did you mean " + *near + "?" : help);
}

CommandOutline outline(CLI::App& command) {
  CommandOutline result{.name = command.get_name(), .help = command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    ArgumentOutline argument{.help = option->get_description()};
    if (option->get_items_expected_max() > 0) argument.form = option->get_type_name();
    if (option->get_positional()) result.arguments.push_back(argument);
    for (const std::string& name : option->get_snames()) argument.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) argument.names.push_back("--" + name);
    if (!argument.names.empty()) result.arguments.push_back(std::move(argument));
  }
  for (CLI::App* inner : command.get_subcommands([](CLI::App*) { return true; }))
    result.commands.push_back(outline(*inner));
  return result;
}

int dispatch(int argc, const char* const* argv, bool json) {
  CLI::App app("Checks dynamic-shape models for Ascend NPUs, with no NPU and no CANN.",
               "shapewright");
  app.set_version_flag("--version", "shapewright " SHAPEWRIGHT_VERSION);
  app.require_subcommand(1);

  std::map<std::string, Run> runs;
  for (const Command& command : kCommands) {
    const std::vector<std::string_view> words = split(command.name, ' ');
    CLI::App* parent = words.size() == 1 ? &app : app.get_subcommand(std::string(words[0]));
    CLI::App* added = parent->add_subcommand(std::string(words.back()), command.help);
    if (command.declare == nullptr) {
      added->require_subcommand(1);
      continue;
    }
    Flags flags(*added);
    runs[command.name] = command.declare(flags);
  }
  // This one is not in the table, because it reads the others.
  std::string shell;
  Flags(*app.add_subcommand("completion", "Print the script that makes a shell complete commands"))
      .text("shell", shell, "SHELL", "bash, fish or zsh", Flags::kRequired);
  runs["completion"] = [&] {
    print(completion_script(shell, outline(app)));
    return kFine;
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return error.get_exit_code() == 0 ? app.exit(error)
                                      : refuse("bad-usage", explain(app, error), json);
  }
  return runs.at(chosen_command(app).second)();
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  const std::span words(argv, static_cast<std::size_t>(argc));
  const bool json = std::ranges::count(words, std::string_view("--json")) > 0;
  try {
    return dispatch(argc, argv, json);
  } catch (const FileError& error) {
    return refuse("bad-file", error.what(), json);
  } catch (const BackendError& error) {
    return refuse("backend-error", error.what(), json);
  } catch (const OutOfMemoryError& error) {
    return refuse("out-of-memory", error.what(), json);
  } catch (const Error& error) {
    return refuse("bad-usage", error.what(), json);
  } catch (const std::bad_alloc&) {
    return refuse("out-of-memory", "out of memory", json);
  } catch (const std::exception& error) {
    return refuse("internal-error", std::string("internal error: ") + error.what(), json);
  }
}

}  // namespace shapewright::cli
