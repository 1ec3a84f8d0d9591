#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace shapewright {

/// The base of everything the library throws. Faults inside a readable model are not thrown: they
/// come back as diagnostics.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file cannot be read or written, or does not hold what it should.
class FileError : public Error {
 public:
  using Error::Error;
};

/// An argument makes no sense, by itself or for this model.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A size does not fit in 64 bits.
class SizeOverflowError : public Error {
 public:
  using Error::Error;
};

enum class Severity : std::uint8_t { kNote, kWarning, kError };

/// One finding about a model.
struct Diagnostic {
  std::string code;  ///< Stable, such as "illegal-size".
  Severity severity = Severity::kError;
  std::string node;  ///< Empty when it concerns the whole model.
  std::string message;
  std::string hint;  ///< The next step; may be empty.
};

std::string_view to_string(Severity severity);
bool has_errors(std::span<const Diagnostic> diagnostics);

}  // namespace shapewright
