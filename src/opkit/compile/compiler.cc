#include "opkit/compile/compiler.h"

#include <sys/stat.h>

#include <fmt/core.h>

#include "base/text.h"
#include "opkit/compile/process.h"
#include "shapewright/error.h"

namespace shapewright::opkit {
namespace {

// Splits at spaces outside quotes.
Words words_of(std::string_view text) {
  Words words(1);
  char open_quote = 0;
  for (const char c : text) {
    if (open_quote == 0 && (c == '"' || c == '\'')) {
      open_quote = c;
    } else if (c == open_quote) {
      open_quote = 0;
    } else if (open_quote != 0 || (c != ' ' && c != '\t')) {
      words.back() += c;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

Words compiler_command() {
  const std::string given = environment_variable("CXX");
  Words words = find_program(given) ? Words{given} : words_of(given);
  if (!words.empty()) {
    if (find_program(words[0])) return words;
    throw Error(fmt::format("CXX names {}, but there is no such program", quote(words[0])));
  }
  for (const char* name : {"c++", "g++", "clang++"}) {
    if (find_program(name)) return {name};
  }
  throw Error("operators need a C++ compiler: install g++ or clang, or name one in CXX");
}

}  // namespace

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Compiler find_compiler() {
  Compiler compiler{.command = compiler_command()};
  const Finished version = run_program(compiler.command + Words{"--version"});
  if (!version.ending.ok()) {
    throw Error(fmt::format("{} does not work as a compiler: --version gives {}",
                            quote(compiler.command[0]), quote(split(version.output, '\n')[0])));
  }
  compiler.is_clang = version.output.find("clang") != std::string::npos;
  // The first line starts with the name that GCC was called by, and c++ and g++ are the same.
  const std::size_t name_end = compiler.is_clang ? 0 : version.output.find(' ') + 1;
  compiler.identity = version.output.substr(name_end);
  for (const std::string& word : compiler.command) {
    struct stat status{};
    const std::optional<std::string> program = find_program(word);
    compiler.identity += program && ::stat(program->c_str(), &status) == 0
                             ? fmt::format("\n{} {}", status.st_size, status.st_mtime)
                             : "\n" + word;
  }
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"})
    compiler.identity += "\n" + environment_variable(variable);
  return compiler;
}

}  // namespace shapewright::opkit
