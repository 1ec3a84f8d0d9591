#pragma once

// Every check is tested on a faulty kernel, and on its correct twin.

#include <fstream>

#include "emulator_kernel/bench.h"

namespace shapewright::emulator {

struct Expected {
  const char* code;
  /// Part of the message.
  const char* says;
  bool is_error = true;
  bool has_line = true;
};

inline std::string source_line(const Finding& finding) {
  std::ifstream file(finding.file);
  std::string line;
  for (int number = 0; number < finding.line; ++number) std::getline(file, line);
  return line;
}

/// The finding must be at a line that ends in "// here".
inline void expect_twins(const Expected& expected, const std::function<void(Bench&, bool)>& kernel,
                         const Conditions& setup = {}) {
  run_clean([&](Bench& bench) { kernel(bench, false); }, setup);
  const Outcome faulty = run([&](Bench& bench) { kernel(bench, true); }, setup);
  for (const Finding& finding : faulty.findings) {
    if (finding.code != expected.code) continue;
    EXPECT_THAT(finding.message, testing::HasSubstr(expected.says));
    EXPECT_EQ(finding.is_error, expected.is_error);
    EXPECT_NE(finding.hint, "");
    if (expected.has_line) {
      EXPECT_THAT(source_line(finding), testing::EndsWith("// here"));
    }
    return;
  }
  ADD_FAILURE() << "no " << expected.code << " among:\n" << faulty.text();
}

}  // namespace shapewright::emulator
