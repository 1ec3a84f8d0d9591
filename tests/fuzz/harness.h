#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "shapewright/shapewright.h"

// What every target shares. A target may throw Error, and nothing else.

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace shapewright::fuzz {

/// Ends the process, so that libFuzzer keeps the input.
[[noreturn]] void fail(std::string_view why, std::string_view evidence);

/// A path in a folder that goes with the process.
std::string scratch_path(std::string_view name);
/// Writes a file there, and gives its path.
std::string scratch_file(std::string_view name, std::string_view bytes);

/// Picks one of `count` ways to treat an input, the same on every run.
std::size_t way_for(std::string_view bytes, std::size_t count);

/// Fails unless the text is safe to show in a terminal.
void expect_text(std::string_view text);
void expect_json(const std::string& text);

template <class Result>
void expect_views(const Result& result) {
  expect_json(to_json(result));
  expect_text(to_text(result, false));
  expect_text(to_text(result, true));
}

/// Changes one field of a protobuf message at any depth, and keeps the lengths around it right.
std::string mutate_message(std::string_view bytes, std::uint32_t seed);

void read_model(std::string_view bytes);
void read_inspected(std::string_view bytes);
void read_requests(std::string_view bytes);
void read_planning_table(std::string_view bytes);
void read_array(std::string_view bytes);
void read_saved_plan(std::string_view bytes);
void read_operator_file(std::string_view bytes);
void read_cann_file(std::string_view bytes);
void read_flags(std::string_view bytes);

}  // namespace shapewright::fuzz
