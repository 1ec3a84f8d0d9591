#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "shapewright/infer.h"

// The parts that the text and JSON of several commands share.

namespace shapewright {

/// `Json` is a parameter so that this header need not define it.
template <class T, class Json = nlohmann::ordered_json>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class Json = nlohmann::ordered_json>
Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

template <class T, class View, class Json = nlohmann::ordered_json>
Json array_of(const std::vector<T>& items, View view) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(view(item));
  return array;
}

nlohmann::ordered_json json_of(const Diagnostic& diagnostic);
/// {dtype, shape}, with `kind` and `reason` where they say something.
nlohmann::ordered_json json_of(const TensorInfo& tensor);
/// A number, a formula as a string, or null if it is not known.
nlohmann::ordered_json json_of(Expr expr);
/// Adds the keys inputs, outputs, symbols, constraints and legal_sizes.
void add_sizes(nlohmann::ordered_json& object, const InferResult& result);
/// One line. Bytes that are not UTF-8 are replaced.
std::string dump(const nlohmann::ordered_json& json);

/// The inputs, outputs and legal sizes.
std::string sizes_text(const InferResult& result);

}  // namespace shapewright
