#pragma once

#include <string>
#include <vector>

#include "arguments.h"

namespace shapewright::python {

/// The keyword arguments of one call. None counts as not given.
class Keywords {
 public:
  explicit Keywords(nb::dict given) : given_(std::move(given)) {}

  /// Invalid if it was not given.
  nb::object take(const char* name);

  /// Sets `into` to `convert(value, name)`, if there is a value.
  template <class T, class Convert>
  void read(const char* name, T& into, const Convert& convert) {
    if (const nb::object value = take(name); value.is_valid()) into = convert(value, name);
  }

  /// How many of those taken so far were given.
  int count() const { return count_; }
  /// Throws ArgumentTypeError for one that nothing has taken.
  void finish() const;

 private:
  nb::dict given_;
  std::vector<std::string> known_;
  int count_ = 0;
};

}  // namespace shapewright::python
