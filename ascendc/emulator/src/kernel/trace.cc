#include <charconv>

#include "kernel/timeline.h"
#include "kernel/words.h"

namespace shapewright::emulator::kernel {
namespace {

// In ASCII, as a file name need not be UTF-8.
std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter >= ' ' && letter <= '~' ? letter : '?';
  }
  return quoted + '"';
}

std::string json_number(double number) {
  std::array<char, 64> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed, 5).ptr};
}

}  // namespace

std::string chrome_trace(const Soc& soc, const std::vector<Timeline*>& cores) {
  constexpr std::array<const char*, 4> kTracks = {"SCALAR", "VECTOR", "MTE2", "MTE3"};
  std::string events;
  const auto add = [&](Words fields) {
    events += events.empty() ? "\n{" : ",\n{";
    events += join(fields) + "}";
  };
  bool is_whole = true;
  for (std::size_t core = 0; core < cores.size(); ++core) {
    add({R"("name":"process_name","ph":"M","pid":)", core, R"(,"args":{"name":"core )", core,
         " (modelled)\"}"});
    for (const Pipe pipe : kPipes) {
      add({R"("name":"thread_name","ph":"M","pid":)", core, R"(,"tid":)", int{pipe},
           R"(,"args":{"name":")", kTracks[pipe], "\"}"});
    }
    for (const Timeline::Event& event : cores[core]->events_) {
      add({R"("name":)", json_string(event.count > 1 ? "scalar accesses" : event.call.name),
           R"(,"cat":")", kTracks[event.pipe], R"(","ph":"X","pid":)", core, R"(,"tid":)",
           int{event.pipe}, R"(,"ts":)", json_number(event.start / soc.megahertz), R"(,"dur":)",
           json_number((event.end - event.start) / soc.megahertz), R"(,"args":{"code":)",
           json_string(place_of(event.call.site)), R"(,"calls":)", event.count, "}"});
    }
    is_whole = is_whole && !cores[core]->dropped_events_;
  }
  return join({R"({"displayTimeUnit":"ns","otherData":{"basis":"modelled","soc":")", soc.name,
               R"(","truncated":)", is_whole ? "false" : "true", R"(},"traceEvents":[)", events,
               "\n]}\n"});
}

}  // namespace shapewright::emulator::kernel
