#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opkit/compile/protocol.h"
#include "opkit/compile/source_text.h"
#include "opkit/compile/sources.h"
#include "shapewright/error.h"

namespace shapewright::opkit {

/// A kernel's source file, from which the source of each variant's library is made.
class KernelSource {
 public:
  /// `function` is the name that the entry should have. `defines` are the user's own.
  KernelSource(Source source, const std::string& function, const std::vector<std::string>& defines);

  const Source& source() const { return source_; }
  const std::vector<Diagnostic>& warnings() const { return warnings_; }
  /// Empty if it tests tiling keys only at run time. Otherwise those that it spells out, or 0.
  std::vector<std::uint64_t> compile_time_keys() const;
  /// The same text for two variants that the kernel cannot tell apart.
  std::string glue(const wire::Variant& variant) const;

 private:
  bool can_see(std::string_view macro) const;

  Source source_;
  std::string text_;
  Entry entry_;
  Included included_;
  bool is_plain_ = false;
  bool needs_key_ = false;
  std::vector<Diagnostic> warnings_;
};

/// `text` as a C++ string literal.
std::string string_literal(std::string_view text);

}  // namespace shapewright::opkit
