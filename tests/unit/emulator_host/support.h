#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "shapewright/emulator/operator.h"

namespace shapewright::emulator::test {

/// "error bad-tiling", "warning shape-misuse"
inline std::vector<std::string> codes(const std::vector<Finding>& findings) {
  std::vector<std::string> all;
  for (const Finding& f : findings) all.push_back((f.is_error ? "error " : "warning ") + f.code);
  return all;
}

/// There is exactly one finding, of this kind and with these words.
inline testing::AssertionResult finds(const std::vector<Finding>& findings, const std::string& code,
                                      const std::string& words) {
  if (codes(findings) == std::vector{code} &&
      findings[0].message.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  testing::AssertionResult failure = testing::AssertionFailure();
  for (const Finding& finding : findings)
    failure << finding.code << ": " << finding.message << "\n";
  return failure << findings.size() << " findings";
}

template <typename Function>
std::string refusal(const Function& function) {
  try {
    function();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "no refusal";
}

}  // namespace shapewright::emulator::test
