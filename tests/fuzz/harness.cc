#include "harness.h"

#include <sanitizer/common_interface_defs.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace shapewright::fuzz {
namespace {

struct Scratch {
  Scratch() { std::filesystem::create_directories(folder); }
  ~Scratch() { std::filesystem::remove_all(folder); }

  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / fmt::format("shapewright-fuzz-{}", getpid());
};

}  // namespace

void fail(std::string_view why, std::string_view evidence) {
  // Unlike standard error, this stays open under -close_fd_mask.
  __sanitizer_report_error_summary(fmt::format("FAULT: {}: {}", why, quote(evidence)).c_str());
  std::abort();
}

std::string scratch_path(std::string_view name) {
  static const Scratch scratch;
  return scratch.folder / name;
}

std::string scratch_file(std::string_view name, std::string_view bytes) {
  const std::filesystem::path path = scratch_path(name);
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
    fail("cannot write", path.string());
  return path;
}

std::size_t way_for(std::string_view bytes, std::size_t count) {
  return std::hash<std::string_view>()(bytes) % count;
}

void expect_text(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if ((byte < ' ' && byte != '\n') || byte == 0x7f)
      fail("a control character is shown", text.substr(at > 100 ? at - 100 : 0, 200));
  }
}

void expect_json(const std::string& text) {
  expect_text(text);
  if (!nlohmann::json::accept(text)) fail("this is not JSON", text.substr(0, 1000));
}

}  // namespace shapewright::fuzz
