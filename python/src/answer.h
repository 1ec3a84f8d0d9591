#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/file_guard.h"
#include "shapewright/model.h"

namespace shapewright::python {

/// Any result struct, as its views. The package's result classes read the JSON.
struct Answer {
  std::function<std::string()> json;
  std::function<std::string(bool verbose)> text;
  /// Those that only some results have.
  std::function<std::string()> html;
  std::shared_ptr<const InferResult> inference;
  /// What a page was made from: the model, and the other files.
  std::optional<Model> model;
  FileGuard inputs;
};

template <class Result>
Answer shared_answer(const std::shared_ptr<const Result>& result) {
  return {[result] { return to_json(*result); },
          [result](bool verbose) { return to_text(*result, verbose); }};
}

template <class Result>
Answer answer_of(Result result) {
  return shared_answer(std::make_shared<const Result>(std::move(result)));
}

}  // namespace shapewright::python
