#include "completion.h"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "base/text.h"
#include "shapewright/error.h"

namespace shapewright::cli {
namespace {

enum class Value : std::uint8_t { kFree, kFile, kFolder, kShell };

constexpr std::string_view kShells = "bash fish zsh";

Value value_of(const ArgumentOutline& argument) {
  const std::string& form = argument.form;
  if (form == "DIR") return Value::kFolder;
  if (form == "SHELL") return Value::kShell;
  const bool is_file = form == "FILE" || form.ends_with(".npy") || form.ends_with(".bin");
  return is_file ? Value::kFile : Value::kFree;
}

Value positional_value(const CommandOutline& command) {
  const auto found = std::ranges::find_if(
      command.arguments, [](const ArgumentOutline& argument) { return argument.names.empty(); });
  return found == command.arguments.end() ? Value::kFree : value_of(*found);
}

// A command, and the words that lead to it: "shapewright op test".
struct Reached {
  std::string words;
  const CommandOutline* command;
};

// Each comes before the commands within it.
std::vector<Reached> all_commands(const CommandOutline& program) {
  std::vector<Reached> all{{program.name, &program}};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Reached outer = all[i];
    for (const CommandOutline& inner : outer.command->commands)
      all.push_back({outer.words + " " + inner.name, &inner});
  }
  return all;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string zsh_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string fish_word(std::string_view text) { return "'" + escaped(text, "\\'") + "'"; }

std::string bash_action(Value value) {
  // Readline's own completion of paths deals with spaces, quotes and ~.
  if (value == Value::kFile) return "compopt -o default";
  if (value == Value::kFolder) return "compopt -o dirnames";
  return value == Value::kShell ? fmt::format("words='{}'", kShells) : ":";
}

std::string bash_script(const CommandOutline& program) {
  std::string commands;
  std::string values;
  std::string others;
  for (const auto& [words, command] : all_commands(program)) {
    commands += fmt::format("      '{}') command+=\" $word\" ;;\n", words);
    std::vector<std::string> flags;
    for (const ArgumentOutline& argument : command->arguments) {
      for (const std::string& name : argument.names) {
        flags.push_back(name);
        if (argument.form.empty()) continue;
        values += fmt::format("    '{} {}') {} ;;\n", words, name, bash_action(value_of(argument)));
      }
    }
    std::vector<std::string> inner(command->commands.size());
    std::ranges::transform(command->commands, inner.begin(), &CommandOutline::name);
    others += fmt::format("      '{0} -'*) words='{1}' ;;\n      '{0} ') {2} ;;\n", words,
                          fmt::join(flags, " "),
                          inner.empty() ? bash_action(positional_value(*command))
                                        : fmt::format("words='{}'", fmt::join(inner, " ")));
  }
  return fmt::format(R"sh(_{0}() {{
  local command={0} typed=$2 before=$3 word words= dash=
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in
{1}    esac
  done
  # Bash splits --flag=value into three words.
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD-2]}}
  [[ $typed == -* ]] && dash=-
  case "$command $before" in
{2}    *) case "$command $dash" in
{3}    esac ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
}}
complete -F _{0} {0}
)sh",
                     program.name, commands, values, others);
}

std::string zsh_action(Value value) {
  if (value == Value::kFile) return "_files";
  if (value == Value::kFolder) return "_files -/";
  return value == Value::kShell ? fmt::format("({})", kShells) : " ";
}

// The arguments of _arguments.
std::vector<std::string> zsh_specifications(const CommandOutline& command) {
  std::vector<std::string> all;
  for (const ArgumentOutline& argument : command.arguments) {
    const std::string value =
        argument.form.empty()
            ? ""
            : fmt::format(":{}:{}", escaped(argument.form, ":"), zsh_action(value_of(argument)));
    if (argument.names.empty()) all.push_back(zsh_word(value));
    for (const std::string& name : argument.names) {
      const char* joint = name.starts_with("--") ? "=" : "+";
      all.push_back(zsh_word(fmt::format("*{}{}[{}]{}", name, value.empty() ? "" : joint,
                                         escaped(argument.help, "[]:\\"), value)));
    }
  }
  return all;
}

std::string zsh_script(const CommandOutline& program) {
  std::string commands;
  std::string cases;
  for (const auto& [words, command] : all_commands(program)) {
    commands += fmt::format("{}'{}'", commands.empty() ? "" : "|", words);
    std::vector<std::string> specifications = zsh_specifications(*command);
    std::string inner;
    for (const CommandOutline& other : command->commands)
      inner += "\n        " + zsh_word(other.name + ":" + other.help);
    if (!inner.empty()) specifications.emplace_back("':command:{_describe command inner}'");
    cases += fmt::format("    '{}')\n      inner=({})\n      _arguments {} ;;\n", words, inner,
                         fmt::join(specifications, " \\\n        "));
  }
  return fmt::format(R"sh(#compdef {0}
_{0}() {{
  local command={0}
  local -a inner
  while (( CURRENT > 2 )); do
    case "$command $words[2]" in
      {1}) command+=" $words[2]"; shift words; (( CURRENT-- )) ;;
      *) break ;;
    esac
  done
  case $command in
{2}  esac
}}
# The file is either loaded from $fpath, as the function's body, or sourced.
if [[ $funcstack[1] == _{0} ]]; then _{0} "$@"; else compdef _{0} {0}; fi
)sh",
                     program.name, commands, cases);
}

std::string fish_action(Value value) {
  if (value == Value::kFile) return " -F";
  if (value == Value::kFolder) return " -f -a '(__fish_complete_directories)'";
  return value == Value::kShell ? fmt::format(" -f -a '{}'", kShells) : " -f";
}

std::string fish_script(const CommandOutline& program) {
  std::string commands;
  std::string lines;
  for (const auto& [words, command] : all_commands(program)) {
    commands += " " + fish_word(words);
    const std::string start = fmt::format("complete -c {0} -n '__{0}_at {1}'", program.name, words);
    lines += start + fish_action(positional_value(*command)) + "\n";
    for (const CommandOutline& inner : command->commands)
      lines += fmt::format("{} -a {} -d {}\n", start, inner.name, fish_word(inner.help));
    for (const ArgumentOutline& argument : command->arguments) {
      if (argument.names.empty()) continue;
      lines += start;
      for (const std::string& name : argument.names)
        lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (!argument.form.empty()) lines += " -r" + fish_action(value_of(argument));
      lines += " -d " + fish_word(argument.help) + "\n";
    }
  }
  return fmt::format(R"sh(function __{0}_at
  set -l command {0}
  for word in (commandline -opc)[2..]
    contains -- "$command $word"{1}; and set command "$command $word"
  end
  test "$command" = "$argv"
end
{2})sh",
                     program.name, commands, lines);
}

}  // namespace

std::string completion_script(std::string_view shell, const CommandOutline& program) {
  if (shell == "bash") return bash_script(program);
  if (shell == "fish") return fish_script(program);
  if (shell == "zsh") return zsh_script(program);
  throw UsageError("there is no completion for " + quote(shell) + "; give bash, fish or zsh");
}

}  // namespace shapewright::cli
