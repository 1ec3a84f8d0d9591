#pragma once

#include <optional>
#include <string_view>

// What one line of an ATC or CANN log says. The views are into the line.

namespace shapewright::inspection {

struct CodedText {
  std::string_view code;
  std::string_view text;
};

/// "E19010: text" or "Title(E19010): text", without the PID and the time.
std::optional<CodedText> coded_message(std::string_view line);
/// Under TraceBack, further messages lose their codes; the common ones are known by their words.
std::optional<CodedText> uncoded_message(std::string_view line);
/// Six digits that the line calls an error code or a result; empty if there are none.
std::string_view acl_code(std::string_view line);
/// The level of "[LEVEL] MODULE(pid,process):time ..."; empty for any other line.
std::string_view debug_level(std::string_view line);

/// The op and the op type that a message names; empty if it names none.
std::string_view op_in(std::string_view text);
std::string_view op_type_in(std::string_view text);

}  // namespace shapewright::inspection
